#pragma once

#include <span>
#include <string>
#include <string_view>

#include "schema/table_schema.h"

namespace parka {

// The columns that a table has once it takes on those of `incoming`: new ones are added as
// nullable, at any depth, and a type widens where no stored value can change by it. The paths in
// `fixed` keep their types. Whatever else differs is left for the conversion of each value to
// judge.
SchemaPtr WidenColumns(const arrow::Schema& table, const arrow::Schema& incoming,
                       std::span<const std::string> fixed, bool widens_decimals);

// Whether every value of `from` is a value of `to`, and Hudi reads old files that way.
bool IsSafeWidening(const arrow::DataType& from, const arrow::DataType& to);

// In a field's metadata: what the column was called before it was renamed. Empty for a new column.
inline constexpr std::string_view kFormerNameKey = "parka.former_name";
std::string FormerNameOf(const arrow::Field& field);

// `schema` with those columns. What has not changed keeps its Avro form, defaults and docs.
TableSchema WithChangedColumns(const TableSchema& schema, const arrow::Schema& columns);

// The columns that differ, for people: "fare from int to long, new column tip (double)".
std::string DescribeWidening(const arrow::Schema& before, const arrow::Schema& after);

}  // namespace parka
