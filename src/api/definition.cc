#include "api/definition.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/fail.h"
#include "base/text.h"
#include "schema/new_schema.h"
#include "schema/unify.h"
#include "schema/value_text.h"
#include "storage/files.h"
#include "table/merge_rule.h"
#include "table/property_names.h"
#include "write/source.h"

namespace parka {
namespace {

SchemaPtr InferColumns(const TableRoot& table, const Input& input) {
  TypeHints hints{table.config.keys.key_fields, ResolveMergeRule(table.config).ordering_fields};
  hints.identifiers.append_range(table.config.keys.partition_fields);
  TypePtr rows = arrow::struct_(arrow::FieldVector());
  for (const auto& source : input.sources()) {
    rows = UnifyTypes(
        rows, arrow::struct_(
                  AllNullable(*source->InferSchema(hints, *table.runtime.executor))->fields()));
  }
  const auto is_untyped = [](const auto& field) { return field->type()->id() == arrow::Type::NA; };
  if (std::ranges::all_of(rows->fields(), is_untyped)) {
    Fail(ErrorKind::kBadInput,
         "the input has no rows to take the new table's column types from; add some, or give "
         "--schema");
  }
  arrow::FieldVector columns;
  for (const auto& field : rows->fields()) {
    if (IsMetaColumn(field->name())) continue;
    const bool is_flag = field->name() == kIsDeletedColumn;
    if (is_untyped(field) && !is_flag) {
      table.runtime.observer->Notice(
          std::format("column {} has only nulls, and becomes a string", Quote(field->name())));
    }
    columns.push_back(is_flag ? field->WithType(arrow::boolean()) : field);
  }
  return arrow::schema(std::move(columns));
}

SchemaPtr ParseUserSchema(const std::string& avro_schema) {
  return Decoding("the schema", ErrorKind::kBadInput,
                  [&] { return TableSchema::FromAvro(avro_schema).user; });
}

std::string StoredValue(const TableConfig& config, const std::string& property) {
  if (property == kHiveStyleProperty || property == kUrlEncodeProperty)
    return config.Flag(property) ? "true" : "false";
  const std::string value = ValueOr(config.properties, property);
  return property == kNameProperty ? value : Join(SplitList(value), ",");
}

}  // namespace

// A writer that died while creating the table may have left an empty .hoodie.
bool HasRoomForTable(Store& store, const std::string& path) {
  const std::optional<FileInfo> entry = store.Stat(path);
  const auto is_meta = [](const FileInfo& file) { return file.name == ".hoodie"; };
  const auto is_draft = [](const FileInfo& file) { return file.name.starts_with(".parka-draft"); };
  return !entry || (entry->is_folder && std::ranges::all_of(store.List(path), is_meta) &&
                    std::ranges::all_of(store.List(JoinPath(path, ".hoodie")), is_draft));
}

TableRoot DraftTable(const std::string& path, const Runtime& runtime, Properties chosen,
                     const std::optional<std::string>& avro_schema, const Input& input) {
  std::erase_if(chosen, [](const auto& entry) { return entry.second.empty(); });
  if (!chosen.contains(kKeyFieldsProperty)) {
    Fail(ErrorKind::kBadInput,
         "{} is not a Hudi table; to create one, name its key columns with --key", path);
  }
  if (const std::string version = ValueOr(chosen, kVersionProperty);
      !version.empty() && version != std::to_string(kNewestTableVersion)) {
    Fail(ErrorKind::kBadInput, "Parka creates tables of version {} only, not {}",
         kNewestTableVersion, version);
  }
  if (ValueOr(chosen, kMergeModeProperty) == kEventTimeMode &&
      !chosen.contains(kOrderingFieldsProperty)) {
    Fail(ErrorKind::kBadInput, "{} needs an ordering column; name it with --order-by",
         kEventTimeMode);
  }
  chosen.try_emplace(kNameProperty, ToAvroName(FileName(path)));
  TableRoot table{path, runtime,
                  TableConfig::FromProperties(NewTableProperties(std::move(chosen)))};
  table.config.properties[kCreateSchemaProperty] =
      ChooseSchema(table, avro_schema, input).user_json;
  return table;
}

TableSchema ChooseSchema(const TableRoot& table, const std::optional<std::string>& avro_schema,
                         const Input& input) {
  const SchemaPtr columns =
      avro_schema ? ParseUserSchema(*avro_schema) : InferColumns(table, input);
  return Decoding(avro_schema ? "the schema" : input.sources().at(0)->name(), ErrorKind::kBadInput,
                  [&] {
                    TableSchema schema = NewTableSchema(table.config.name, *columns);
                    RequireUsableFields(table.config, schema);
                    return schema;
                  });
}

void RequireSameDefinition(const TableConfig& config, const Properties& chosen) {
  const std::map<std::string_view, std::string_view> flags = {
      {kKeyFieldsProperty, "--key"},
      {kOrderingFieldsProperty, "--order-by"},
      {kPartitionFieldsProperty, "--partition-by"},
      {kTypeProperty, "--type"},
      {kVersionProperty, "--table-version"}};
  for (const auto& [property, value] : chosen) {
    const std::string stored = StoredValue(config, property);
    if (stored == value) continue;
    Fail(ErrorKind::kBadInput, "{} is {}, but the table has {}, and that cannot change",
         flags.contains(property) ? flags.at(property) : property, Quote(value),
         stored.empty() ? "none" : Quote(stored));
  }
}

void RequireSameSchema(const TableSchema& schema, const std::string& avro_schema) {
  const SchemaPtr given = ParseUserSchema(avro_schema);
  const SchemaPtr both = AppendColumns(*schema.user, *given);
  const auto describe = [](const auto& field) {
    return field ? TypeName(*field->type()) + (field->nullable() ? "" : " not null") : "absent";
  };
  for (const std::string& name : both->field_names()) {
    const auto ours = schema.user->GetFieldByName(name);
    const auto theirs = given->GetFieldByName(name);
    if (ours && ours->Equals(theirs)) continue;
    Fail(ErrorKind::kBadInput, "column {} is {} in --schema, but {} in the table", Quote(name),
         describe(theirs), describe(ours));
  }
}

void RequireUsableFields(const TableConfig& config, const TableSchema& schema) {
  const auto require = [&](const std::vector<std::string>& paths, std::string_view role) {
    for (const std::string& path : paths) {
      const auto field = FindField(*schema.user, path);
      if (!field) {
        Fail(ErrorKind::kBadInput, "the {} column {} is missing.{}", role, Quote(path),
             Suggest(path, schema.user->field_names()));
      }
      if (field->type()->num_fields() > 0 || std::ranges::count(paths, path) > 1) {
        Fail(ErrorKind::kBadInput, "the {} column {} {}", role, Quote(path),
             field->type()->num_fields() > 0 ? "is nested; name a single value" : "is named twice");
      }
    }
  };
  require(config.keys.key_fields, "key");
  require(config.keys.partition_fields, "partition");
  require(ResolveMergeRule(config).ordering_fields, "ordering");
}

}  // namespace parka
