#pragma once

#include <cstdint>
#include <string>

#include "codec/bloom_filter.h"
#include "codec/parquet_writer.h"
#include "parka/runtime.h"
#include "schema/table_schema.h"
#include "slice/checked_file.h"

namespace parka {

// Writes stamped rows as a base file, with Hudi's bloom filter and key range in its footer.
class BaseFileWriter {
 public:
  // `most_rows` sizes the bloom filter.
  BaseFileWriter(const Runtime& runtime, const std::string& path, const std::string& partition,
                 const TableSchema& schema, arrow::Compression::type compression,
                 std::int64_t most_rows);

  void Write(const arrow::RecordBatch& stamped);

  // Also fills in the rows, size and checksum.
  void Publish(WriteStat& stat);

 private:
  void WidenKeyRange(const arrow::StringArray& keys);

  CheckedFile file_;
  ParquetWriter parquet_;
  BloomFilterBuilder filter_;
  ArrayPtr partition_;
  ArrayPtr file_name_;
  std::string min_key_;
  std::string max_key_;
  std::int64_t rows_ = 0;
};

}  // namespace parka
