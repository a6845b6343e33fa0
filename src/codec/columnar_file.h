#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/batches.h"

namespace parka {

// Rows of one row group, numbered from the start of the file.
struct RowRange {
  int row_group = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// A Parquet or ORC file. Thread-safe. What it throws does not name the file, so call it within
// Decoding().
class ColumnarFile {
 public:
  virtual ~ColumnarFile() = default;

  virtual SchemaPtr schema() const = 0;
  virtual const std::vector<RowRange>& row_groups() const = 0;
  virtual std::optional<std::string_view> FooterValue(std::string_view key) const = 0;

  // Those of the file's top-level columns that `wanted` names, as the types they were written with.
  virtual BatchStream Read(const RowRange& rows, const arrow::Schema& wanted) const = 0;
};

}  // namespace parka
