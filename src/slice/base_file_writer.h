#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "codec/bloom_filter.h"
#include "codec/parquet_writer.h"
#include "parka/store.h"
#include "schema/table_schema.h"

namespace parka {

// Writes stamped rows as a base file, with Hudi's bloom filter and key range in its footer.
class BaseFileWriter {
 public:
  // `most_rows` sizes the bloom filter.
  BaseFileWriter(Store& store, std::string path, const std::string& partition,
                 const TableSchema& schema, arrow::Compression::type compression,
                 std::int64_t most_rows);

  void Write(const arrow::RecordBatch& stamped);

  // Publishes the file and returns its size.
  std::int64_t Finish();

  std::int64_t rows() const { return rows_; }

 private:
  void WidenKeyRange(const arrow::StringArray& keys);

  std::string path_;
  std::unique_ptr<NewFile> file_;
  std::shared_ptr<arrow::io::OutputStream> out_;
  ParquetWriter parquet_;
  BloomFilterBuilder filter_;
  ArrayPtr partition_;
  ArrayPtr file_name_;
  std::string min_key_;
  std::string max_key_;
  std::int64_t rows_ = 0;
};

}  // namespace parka
