#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <parquet/types.h>

#include "base/batches.h"

namespace parquet {
class ColumnReader;
}

namespace parka {

// Reads a top-level string or binary column. Arrow's reader checks and grows its buffers for each
// value, which is a third of a typical scan; this one does so for thousands at a time.
class ParquetStrings {
 public:
  ParquetStrings(std::shared_ptr<parquet::ColumnReader> column, TypePtr type);

  ArrayPtr Next(std::int64_t rows);

 private:
  std::shared_ptr<parquet::ColumnReader> column_;
  TypePtr type_;
  std::vector<std::int16_t> levels_;
  std::vector<parquet::ByteArray> values_;
};

}  // namespace parka
