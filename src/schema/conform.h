#pragma once

#include <cstdint>

#include "base/batches.h"

namespace parka {

enum class Origin : std::uint8_t {
  // A user's rows: a value converts only if nothing is lost, and an unknown field is an error.
  kInput,
  // A table's older files: Hudi's promotions apply, and dropped fields are passed over.
  kStored,
};

// Gives `batch` the columns and types of `target`, matching by name, and fills missing columns with
// nulls. Other top-level columns are left out. Throws Error(kBadInput) with the first row that does
// not fit, which is a ColumnError if no value of that column could.
BatchPtr Conform(const arrow::RecordBatch& batch, const SchemaPtr& target, Origin origin);

}  // namespace parka
