#include "table/merge_rule.h"

#include <algorithm>
#include <map>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/text.h"
#include "schema/table_schema.h"
#include "schema/value_text.h"
#include "table/property_names.h"

namespace parka {
namespace {

constexpr std::string_view kCommitTimeStrategy = "ce9acb64-bde0-424c-9b91-f6ebba25356d";
constexpr std::string_view kEventTimeStrategy = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5";
constexpr std::string_view kPayloadStrategy = "00000000-0000-0000-0000-000000000000";

// What each of Hudi's own payload classes amounts to.
MergeRule RuleOfPayload(std::string_view name, const std::vector<std::string>& ordering) {
  constexpr std::string_view kPackage = "org.apache.hudi.common.model.";
  const std::map<std::string_view, MergeRule> rules = {
      {"OverwriteWithLatestAvroPayload", {}},
      {"DefaultHoodieRecordPayload", {ordering}},
      {"EventTimeAvroPayload", {ordering}},
      {"OverwriteNonDefaultsWithLatestAvroPayload", {.fill = Fill::kDefaults}},
      {"PartialUpdateAvroPayload",
       {.ordering_fields = ordering, .fill = Fill::kDefaults, .stamps_with_later = true}},
      {"AWSDmsAvroPayload", {{}, "Op", "D"}},
      {"debezium.PostgresDebeziumAvroPayload",
       {{"_event_lsn"},
        "_change_operation_type",
        "d",
        Fill::kUnavailable,
        "__debezium_unavailable_value"}},
      {"debezium.MySqlDebeziumAvroPayload",
       {{"_event_bin_file", "_event_pos"}, "_change_operation_type", "d"}}};
  const auto found =
      name.starts_with(kPackage) ? rules.find(name.substr(kPackage.size())) : rules.end();
  if (found == rules.end()) {
    Fail(ErrorKind::kUnsupported,
         "the table merges rows with the payload class {}, which is Java code that Parka does not "
         "have",
         Printable(name));
  }
  return found->second;
}

MergeRule BaseRule(const Properties& properties, const std::vector<std::string>& ordering) {
  const std::string mode = ValueOr(properties, kMergeModeProperty);
  const std::string payload = ValueOr(properties, "hoodie.compaction.payload.class");
  const std::string strategy =
      ValueOr(properties, "hoodie.record.merge.strategy.id",
              ValueOr(properties, "hoodie.compaction.record.merger.strategy"));
  if (mode == kCommitTimeMode) return {};
  if (mode == kEventTimeMode) return {ordering};
  if (!mode.empty() && mode != "CUSTOM") {
    Fail(ErrorKind::kUnsupported, "the merge mode {} is not supported", Quote(mode));
  }
  if (!strategy.empty() && strategy != kCommitTimeStrategy && strategy != kEventTimeStrategy &&
      strategy != kPayloadStrategy) {
    Fail(ErrorKind::kUnsupported,
         "the table merges rows with the custom merger {}, which is Java code that Parka does not "
         "have",
         Printable(strategy));
  }
  // Version 6 pairs any payload with the event-time strategy, so the payload comes first.
  if (!payload.empty()) return RuleOfPayload(payload, ordering);
  if (!mode.empty())
    Fail(ErrorKind::kUnsupported, "the merge mode is CUSTOM, and names no payload class");
  return strategy == kCommitTimeStrategy ? MergeRule{} : MergeRule{ordering};
}

void MarkDeletes(const arrow::RecordBatch& rows, std::string_view field, std::string_view marker,
                 std::vector<bool>& is_delete) {
  const ArrayPtr column = FindColumn(rows, field);
  if (!column || column->null_count() == column->length()) return;
  const ColumnView view(*column);
  is_delete.resize(rows.num_rows());
  std::string text;
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    if (view.IsNull(row)) continue;
    text.clear();
    AppendJavaText(view, row, text);
    if (text == marker) is_delete[row] = true;
  }
}

}  // namespace

std::vector<std::string> MergeRule::Columns() const {
  std::vector<std::string> columns = ordering_fields;
  columns.emplace_back(kIsDeletedColumn);
  if (!delete_field.empty()) columns.push_back(delete_field);
  return columns;
}

MergeRule ResolveMergeRule(const TableConfig& config) {
  const auto merge_property = [&](const std::string& name, const std::string& fallback) {
    return ValueOr(config.properties, "hoodie.record.merge.property." + name,
                   ValueOr(config.properties, name, fallback));
  };
  MergeRule rule = BaseRule(config.properties, config.ordering_fields);
  rule.delete_field = merge_property("hoodie.payload.delete.field", rule.delete_field);
  rule.delete_marker = merge_property("hoodie.payload.delete.marker", rule.delete_marker);
  rule.unavailable_marker =
      merge_property("hoodie.write.partial.update.unavailable.value", rule.unavailable_marker);

  const std::string fill = ValueOr(config.properties, "hoodie.table.partial.update.mode");
  if (fill == "IGNORE_DEFAULTS") {
    rule.fill = Fill::kDefaults;
  } else if (fill == "FILL_UNAVAILABLE") {
    rule.fill = Fill::kUnavailable;
  } else if (!fill.empty() && fill != "NONE") {
    Fail(ErrorKind::kUnsupported, "the partial update mode {} is not supported", Quote(fill));
  }
  return rule;
}

Versions VersionsOf(const MergeRule& rule, KeysPtr keys, const arrow::RecordBatch& rows) {
  Versions versions{.keys = std::move(keys)};
  std::vector<ArrayPtr> ordering;
  for (const std::string& field : rule.ordering_fields) ordering.push_back(FindColumn(rows, field));
  if (!std::ranges::contains(ordering, nullptr)) versions.ordering = OrderingColumn(ordering);
  MarkDeletes(rows, kIsDeletedColumn, "true", versions.is_delete);
  for (const char* operation : {"D", "-U"})
    MarkDeletes(rows, kOperationColumn, operation, versions.is_delete);
  MarkDeletes(rows, rule.delete_field, rule.delete_marker, versions.is_delete);
  return versions;
}

}  // namespace parka
