#include "scan/implied_keys.h"

#include <optional>

#include <arrow/array.h>

#include "schema/column_builder.h"
#include "schema/table_schema.h"
#include "schema/value_text.h"

namespace parka {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t kMostKeys = 10'000;

// Hudi's writers disagree on the spelling of other types, and of the empty string.
std::optional<Texts> SpellingOf(const arrow::Array& value) {
  const ColumnView view(value);
  if (view.id() != arrow::Type::STRING && !arrow::is_integer(view.id())) return std::nullopt;
  std::string text;
  AppendJavaText(view, 0, text);
  return text.empty() ? std::nullopt : std::optional(Texts{text});
}

// The values that `column` must have one of.
std::optional<Texts> ValuesOf(const Condition& condition, const std::string& column) {
  using enum Condition::Kind;
  if (condition.kind == kEqual && condition.column == column) return SpellingOf(*condition.value);
  Texts all;
  for (const Condition& child : condition.children) {
    std::optional<Texts> values = ValuesOf(child, column);
    if (values.has_value() == (condition.kind == kAnd)) return values;
    if (values) all.append_range(*values);
  }
  return condition.kind == kOr ? std::optional(all) : std::nullopt;
}

std::optional<Texts> KeysFromFields(const Texts& fields, const Condition& condition) {
  Texts keys = {""};
  for (const std::string& field : fields) {
    const std::optional<Texts> values = ValuesOf(condition, field);
    if (!values || keys.size() * values->size() > kMostKeys) return std::nullopt;
    Texts longer;
    for (const std::string& start : keys) {
      for (const std::string& value : *values)
        longer.push_back(start + (start.empty() ? "" : ",") + field + ":" + value);
    }
    keys = std::move(longer);
    // Whether a single field is named depends on the key generator, and on the release.
    if (fields.size() == 1) keys.append_range(*values);
  }
  return keys;
}

}  // namespace

KeysPtr ImpliedKeys(const TableConfig& config, const Condition& condition) {
  if (!config.has_meta_values) return nullptr;
  std::optional<Texts> keys = ValuesOf(condition, kRecordKeyColumn);
  if (!keys && config.HasBuiltInKeyGenerator() && !config.keys.key_fields.empty())
    keys = KeysFromFields(config.keys.key_fields, condition);
  if (!keys) return nullptr;
  ColumnBuilder column(arrow::utf8());
  for (const std::string& key : *keys) column.AppendBytes(key);
  return std::static_pointer_cast<arrow::StringArray>(column.Finish());
}

}  // namespace parka
