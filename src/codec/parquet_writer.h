#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include "base/batches.h"
#include "codec/properties.h"

namespace parquet::arrow {
class FileWriter;
}

namespace parka {

// Writes only what Java Hudi can both read and rewrite: lists with three levels and elements named
// "element", and decimals as fixed-length bytes. A string column may arrive as dictionary arrays.
class ParquetWriter {
 public:
  static constexpr std::int64_t kRowGroupBytes = 64 << 20;

  // Row groups are smaller if they would take more than `memory_bytes`.
  ParquetWriter(SchemaPtr schema, std::shared_ptr<arrow::io::OutputStream> out,
                arrow::Compression::type compression = arrow::Compression::ZSTD,
                std::int64_t memory_bytes = kRowGroupBytes);

  void Write(const BatchPtr& batch);
  // Ends the row group, so that little but the footer is left for Finish().
  void Flush();

  void Finish(const Properties& footer = {});

 private:
  void Open();

  SchemaPtr schema_;
  std::shared_ptr<arrow::io::OutputStream> out_;
  arrow::Compression::type compression_;
  std::int64_t row_group_bytes_;
  std::shared_ptr<parquet::arrow::FileWriter> writer_;
  std::vector<BatchPtr> pending_;
  std::int64_t pending_rows_ = 0;
  std::int64_t pending_bytes_ = 0;
};

}  // namespace parka
