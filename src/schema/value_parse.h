#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "schema/column_builder.h"

namespace parka {

// The reverse of AppendText(), for types that are not nested. Returns false, having appended
// nothing, if the text is no value of the column's type or would lose digits in it.
bool AppendParsed(std::string_view text, ColumnBuilder& column);

// The same value in every row. Throws Error(kCorrupt) if the text is no value of that type.
ArrayPtr RepeatParsed(std::string_view text, const TypePtr& type, std::int64_t rows);

struct ParsedTimestamp {
  std::int64_t micros;  // Since the epoch: in UTC if `has_offset`, otherwise on the wall clock.
  bool has_offset;
};

// ISO 8601, with a T or a space, or a date alone.
std::optional<ParsedTimestamp> ParseTimestamp(std::string_view text);

}  // namespace parka
