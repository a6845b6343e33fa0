#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/batches.h"

namespace parka {

// Under schema-on-read every column has an id, which outlasts a rename. The data files have only
// names, so reading one takes the ids as they were when it was written.
struct ColumnIds {
  std::int64_t id = -1;
  std::string name;
  std::vector<ColumnIds> children;  // A struct's fields, or the one element of a list or map.
};

struct SchemaVersion {
  std::int64_t since = 0;  // An instant time as a number.
  ColumnIds columns;
};

// Either one schema, or a history of them.
std::vector<SchemaVersion> ParseSchemaVersions(std::string_view json);

// What the column that is called `name` now was called then. Empty if it did not exist.
std::optional<std::string> FormerName(const ColumnIds& then, const ColumnIds& now,
                                      const std::string& name);

// Gives the columns, nested ones too, their present names. Dropped ones get a name that no column
// has.
BatchPtr RenameColumns(const arrow::RecordBatch& batch, const ColumnIds& then,
                       const ColumnIds& now);

}  // namespace parka
