#include "decode/json_parser.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "base/text.h"
#include "input/json_cursor.h"
#include "schema/column_builder.h"
#include "schema/column_names.h"
#include "schema/conform.h"
#include "schema/evolve.h"
#include "schema/limits.h"
#include "schema/table_schema.h"
#include "schema/unify.h"

namespace parka {
namespace {

using arrow::Type;

// A message may not crowd the table with more than this many new columns.
constexpr int kMostNewColumns = 5'000;

const InputOptions& NoOptions() {
  static const InputOptions kOptions;
  return kOptions;
}

void RequireObject(std::string_view json) {
  if (!json.starts_with('{')) Fail(ErrorKind::kBadInput, "{} is not a JSON object", Quote(json));
}

class RowParser {
 public:
  RowParser(const SchemaPtr& columns, bool is_final, bool counts_ticks)
      : request_{.columns = columns, .skips_other_columns = is_final},
        type_(arrow::struct_(columns->fields())),
        reader_(NoOptions(), counts_ticks) {}

  // Null at the first message that does not fit.
  BatchPtr Try(std::span<const std::string_view> texts, const DecodedRows& part) {
    ColumnBuilder rows(type_);
    try {
      for (const std::uint32_t index : part.messages) Append(texts[index], rows);
    } catch (const Error&) {
      return nullptr;
    }
    return FinishRows(rows);
  }

  void Parse(std::span<const std::string_view> texts, DecodedRows& part,
             std::vector<BadMessage>& bad) {
    ColumnBuilder rows = BuildFromGood(
        part, bad, [&] { return ColumnBuilder(type_); },
        [&](std::uint32_t index, ColumnBuilder& builder) { Append(texts[index], builder); });
    part.rows = FinishRows(rows);
  }

 private:
  void Append(std::string_view json, ColumnBuilder& rows) {
    RequireObject(json);
    // The parser checks only what it reads.
    if (request_.skips_other_columns && !IsWellFormedJson(json))
      Fail(ErrorKind::kBadInput, "{} is malformed or truncated JSON, or nests too deeply",
           Quote(json));
    reader_.AppendRow(json, request_, rows);
  }

  ReadRequest request_;
  TypePtr type_;
  JsonValueReader reader_;
};

// Null if nothing is left.
TypePtr WithoutUntyped(const TypePtr& type) {
  if (type->id() == Type::LIST) {
    const TypePtr item = WithoutUntyped(type->field(0)->type());
    return item ? arrow::list(type->field(0)->WithType(item)) : nullptr;
  }
  if (type->id() != Type::STRUCT) return type->id() == Type::NA ? nullptr : type;
  arrow::FieldVector fields;
  for (const auto& field : type->fields()) {
    if (const TypePtr typed = WithoutUntyped(field->type()))
      fields.push_back(field->WithType(typed));
  }
  return fields.empty() ? nullptr : arrow::struct_(fields);
}

SchemaPtr TypedColumns(const arrow::Schema& columns, std::span<const std::string> needed) {
  arrow::FieldVector fields;
  for (const auto& field : columns.fields()) {
    const TypePtr typed = WithoutUntyped(field->type());
    if (typed || NamesColumn(needed, field->name()))
      fields.push_back(typed ? field->WithType(typed) : field);
  }
  return arrow::schema(std::move(fields));
}

class Evolution {
 public:
  Evolution(const Expected& expected, SchemaPtr known)
      : expected_(expected),
        known_(std::move(known)),
        finder_(arrow::struct_(known_->fields()), NoOptions()) {}

  // A message that cannot become a row does not get a say.
  void Add(std::string_view json) {
    if (!json.starts_with('{') || !IsWellFormedJson(json)) return;
    std::size_t keys = 0;
    int members = 0;
    ForEachMember(json, [&](std::string_view name, std::string_view value) {
      ++members;
      if (value == "null" || keys == expected_.key.size()) return;
      keys += std::ranges::count(expected_.key, ComparableName(name), [](std::string_view path) {
        return ComparableName(path.substr(0, path.find('.')));
      });
    });
    if (keys == expected_.key.size() && members <= known_->num_fields() + kMostNewColumns)
      finder_.Add(json);
  }

  // What the table has widens only as the table can.
  SchemaPtr Columns() const {
    const SchemaPtr found =
        finder_.Columns({.identifiers = expected_.key, .ordering = expected_.ordering});
    return AppendColumns(*WidenColumns(*known_, *found, {}, /*widens_decimals=*/false),
                         arrow::Schema({arrow::field(kIsDeletedColumn, arrow::boolean())}));
  }

 private:
  const Expected& expected_;
  SchemaPtr known_;
  JsonTypeFinder finder_;
};

}  // namespace

std::string_view JsonOf(std::string_view message) {
  if (const auto framed = Framed::Of(message)) message = framed->data;
  if (message.starts_with("\xEF\xBB\xBF")) message.remove_prefix(3);
  return Trim(message);
}

void ParseJsonAs(const SchemaPtr& columns, const JsonTexts& texts, DecodedRows& part,
                 std::vector<BadMessage>& bad) {
  RowParser(columns, /*is_final=*/true, /*counts_ticks=*/true).Parse(texts[part.block], part, bad);
}

void ParseJson(const Expected& expected, const JsonTexts& texts, Executor& executor,
               std::span<DecodedRows* const> parts, std::vector<BadMessage>& bad) {
  const SchemaPtr known = expected.columns ? expected.columns : arrow::schema(arrow::FieldVector());
  Evolution evolution(expected, known);
  const auto parser_for = [&](const SchemaPtr& columns) {
    return RowParser(columns, expected.is_declared_final, expected.counts_ticks);
  };
  const auto learn_from = [&](const DecodedRows& part) {
    if (expected.is_declared_final) return;
    for (const std::uint32_t index : part.messages) evolution.Add(texts[part.block][index]);
  };

  // The first part mostly shows all that is new, which spares the others a pass for their types.
  SchemaPtr columns = known;
  const auto try_part = [&](std::size_t i) {
    if (!parts[i]->rows)
      parts[i]->rows = parser_for(columns).Try(texts[parts[i]->block], *parts[i]);
  };
  if (!parts.empty()) try_part(0);
  if (!parts.empty() && !parts[0]->rows) {
    learn_from(*parts[0]);
    columns = evolution.Columns();
  }
  ParallelFor(executor, parts.size(), try_part);
  for (const DecodedRows* part : parts) {
    if (!part->rows) learn_from(*part);
  }

  const SchemaPtr widest = evolution.Columns();
  std::vector<std::vector<BadMessage>> bad_of_part(parts.size());
  ParallelFor(executor, parts.size(), [&](std::size_t i) {
    DecodedRows& part = *parts[i];
    if (!part.rows) parser_for(widest).Parse(texts[part.block], part, bad_of_part[i]);
    const ArrayPtr flags = part.rows->GetColumnByName(kIsDeletedColumn);
    const SchemaPtr typed = WithoutColumns(
        TypedColumns(*part.rows->schema(), expected.needed), [&](const std::string& name) {
          return name == kIsDeletedColumn && flags->null_count() == flags->length();
        });
    if (!typed->Equals(*part.rows->schema()))
      part.rows = Conform(*part.rows, typed, Origin::kStored);
  });
  bad.append_range(bad_of_part | std::views::join);
}

void ForEachMember(std::string_view json,
                   const std::function<void(std::string_view, std::string_view)>& take) {
  RequireObject(json);
  // `take` may come back here for a value.
  thread_local std::deque<ondemand::parser> parsers;
  thread_local std::size_t depth = 0;
  if (parsers.size() == depth) parsers.emplace_back();
  const std::unique_ptr<std::size_t, void (*)(std::size_t*)> leave(
      &++depth, [](std::size_t* level) { --*level; });
  VisitJson(parsers[depth - 1], json, [&](ondemand::value& object) {
    VisitFields(object, [&](std::string_view name, ondemand::value& value) {
      take(name, Trim(value.raw_json().value()));
    });
  });
}

std::string JsonString(std::string_view value) {
  if (!value.starts_with('"')) return "";
  if (!value.contains('\\')) return std::string(value.substr(1, value.size() - 2));
  ondemand::parser parser;
  std::string_view text;
  return parser.iterate(value, value.size() + kJsonPadding).get_string().get(text) ==
                 simdjson::SUCCESS
             ? std::string(text)
             : "";
}

}  // namespace parka
