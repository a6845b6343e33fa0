#pragma once

#include <cstdint>
#include <string>

#include "schema/column_view.h"

namespace parka {

// Each of these appends one value that is not null.

// As people read it: ISO 8601, decimals with their scale, binary in Base64. Nested values are JSON.
void AppendText(const ColumnView& column, std::int64_t row, std::string& out);

// As Java's toString() spells it, which is how Hudi writes keys and partition paths.
void AppendJavaText(const ColumnView& column, std::int64_t row, std::string& out);

// This one takes nulls too. NaN and the infinities, which JSON lacks, become strings.
void AppendJson(const ColumnView& column, std::int64_t row, std::string& out);

// In a field's metadata: its decimals stand for wide integers, which JSON writes as numbers.
inline constexpr const char* kIsIntegerKey = "parka.integer";

void AppendJsonString(std::string_view text, std::string& out);

// A type's name for messages and listings, such as list<decimal(10, 2)>.
std::string TypeName(const arrow::DataType& type);

}  // namespace parka
