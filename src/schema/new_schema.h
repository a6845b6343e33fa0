#pragma once

#include <string>
#include <string_view>

#include "base/batches.h"
#include "schema/table_schema.h"

namespace parka {

// The schema of a new table, in the form that Spark would give it. Each type becomes the nearest
// one that Avro has. Throws Error(kBadInput), naming the column, where there is none.
TableSchema NewTableSchema(std::string_view table_name, const arrow::Schema& columns);

// The Avro JSON of one such column, whose named types go in the namespace `space`.
std::string AvroTypeOf(const arrow::Field& column, const std::string& space);

// Makes every column nullable, since later input may have nulls where the first had none.
SchemaPtr AllNullable(const arrow::Schema& columns);

// Replaces what Avro does not allow in a name.
std::string ToAvroName(std::string_view text);

}  // namespace parka
