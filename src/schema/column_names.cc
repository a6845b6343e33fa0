#include "schema/column_names.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <format>
#include <optional>

#include <arrow/type.h>

#include "base/fail.h"
#include "base/text.h"
#include "schema/avro_type.h"
#include "schema/column_error.h"
#include "schema/limits.h"

namespace parka {
namespace {

std::uint32_t TakeCodePoint(std::string_view& text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  const int ones = std::countl_one(lead);
  const std::size_t length = std::clamp<std::size_t>(ones, 1, text.size());
  std::uint32_t code = ones == 1 ? 0 : lead & (0x7FU >> ones);
  for (const char byte : text.substr(1, length - 1)) code = (code << 6) | (byte & 0x3F);
  text.remove_prefix(length);
  return code;
}

// Greek is the first script after Latin. The blocks left out hold punctuation and symbols.
bool IsOfAnotherScript(std::uint32_t code) {
  return code >= 0x370 && (code < 0x1E00 || code >= 0x1F00) && (code < 0x2000 || code >= 0x2C00);
}

std::optional<std::string> FindPath(const arrow::FieldVector& fields, std::string_view path) {
  const NameIndex names(fields);
  // A dot either leads into a struct, or was part of a name.
  for (std::size_t dot = path.find('.'); dot != std::string_view::npos;
       dot = path.find('.', dot + 1)) {
    const int index = names.Find(path.substr(0, dot));
    if (index < 0 || fields[index]->type()->id() != arrow::Type::STRUCT) continue;
    if (const auto rest = FindPath(fields[index]->type()->fields(), path.substr(dot + 1)))
      return fields[index]->name() + "." + *rest;
  }
  const int index = names.Find(path);
  return index < 0 ? std::nullopt : std::optional(fields[index]->name());
}

}  // namespace

std::string ToColumnName(std::string_view name) {
  std::string treated;
  bool in_run = false;
  for (name = Trim(name); !name.empty();) {
    const std::uint32_t code = TakeCodePoint(name);
    const bool is_allowed = code < 0x80 && IsAvroName(std::string{'_', static_cast<char>(code)});
    if (is_allowed) {
      treated += static_cast<char>(code);
    } else if (IsOfAnotherScript(code)) {
      treated += std::format("u{:04X}", code);
    } else if (!in_run) {
      treated += '_';
    }
    in_run = !is_allowed && !IsOfAnotherScript(code);
  }
  // Hudi knows its own columns by their exact names.
  if (Lower(treated).starts_with("_hoodie_")) return Lower(treated);
  return IsAvroName(treated) ? treated : "_" + treated;
}

std::string ResolveColumnPath(const arrow::Schema& schema, std::string_view dotted_path) {
  return FindPath(schema.fields(), dotted_path).value_or(std::string(dotted_path));
}

std::string ComparableName(std::string_view name) { return Lower(ToColumnName(name)); }

std::vector<std::string> ToColumnNames(std::span<const std::string> names) {
  if (names.size() > kMaxColumns)
    Fail(ErrorKind::kBadInput, "there are more than {} columns", kMaxColumns);
  std::vector<std::string> treated;
  std::unordered_map<std::string, std::string_view> seen;
  for (const std::string& name : names) {
    treated.push_back(ToColumnName(name));
    const auto [first, is_new] = seen.try_emplace(Lower(treated.back()), name);
    if (!is_new) FailOnNameClash(first->second, name);
  }
  return treated;
}

void FailOnNameClash(std::string_view first, std::string_view second) {
  if (first == second) throw ColumnError(std::format("two columns are named {}", Quote(first)));
  throw ColumnError(std::format("the names {} and {} would both be the column {}; rename one",
                                Quote(first), Quote(second), Quote(ToColumnName(first))));
}

NameIndex::NameIndex(const arrow::FieldVector& fields) {
  for (int i = 0; i < std::ssize(fields); ++i) {
    exact_.try_emplace(fields[i]->name(), i);
    comparable_.try_emplace(ComparableName(fields[i]->name()), i);
  }
}

int NameIndex::Find(std::string_view name) const {
  if (const auto found = exact_.find(std::string(name)); found != exact_.end())
    return found->second;
  const auto found = comparable_.find(ComparableName(name));
  return found == comparable_.end() ? -1 : found->second;
}

}  // namespace parka
