#pragma once

#include <cstdint>
#include <string>

#include "codec/bloom_filter.h"
#include "codec/key_prints.h"
#include "codec/parquet_writer.h"
#include "parka/runtime.h"
#include "schema/table_schema.h"
#include "slice/checked_file.h"
#include "slice/patch.h"

namespace parka {

// Writes stamped rows as a base file, with key prints, and Hudi's bloom filter and key range.
class BaseFileWriter {
 public:
  // `most_rows` sizes the bloom filter.
  BaseFileWriter(const Runtime& runtime, const std::string& path, const std::string& partition,
                 const TableSchema& schema, arrow::Compression::type compression,
                 std::int64_t most_rows);

  void Write(const BatchPtr& stamped);

  bool CanPatch(const BaseFile& from) const { return parquet_.CanPatch(from.stored()); }

  // Writes the rows of `from` as the patch's edits change them, and copies the bytes that stay the
  // same. It comes before any other rows. A replacement is stamped, and has its row's key.
  void WritePatched(const BaseFile& from, const Patch& patch);

  // Also fills in the rows, size and checksum.
  void Publish(WriteStat& stat);

 private:
  void NoteKeys(const arrow::RecordBatch& rows);
  bool InheritKeys(const BaseFile& from);
  bool IsWorthKeeping(const BaseFile& from, const RowRange& group) const;

  CheckedFile file_;
  ParquetWriter parquet_;
  BloomFilterBuilder filter_;
  KeyPrintsBuilder prints_;
  SchemaPtr stamped_;
  std::int64_t most_rows_;
  std::string min_key_;
  std::string max_key_;
  std::int64_t rows_ = 0;
};

}  // namespace parka
