#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <arrow/io/type_fwd.h>

#include "schema/avro_type.h"

namespace parka {

// Avro's object container file: a header, and then blocks of records.
struct AvroHeader {
  AvroType record;
  std::string codec;
  std::string marker;  // Follows each block.
  std::int64_t end = 0;
};

struct AvroFileBlock {
  std::int64_t rows = 0;
  std::int64_t offset = 0;  // Of the compressed records.
  std::int64_t bytes = 0;
  std::int64_t end = 0;
};

// A block is decompressed whole.
inline constexpr std::int64_t kMaxAvroBlockBytes = 64 << 20;

AvroHeader ReadAvroHeader(arrow::io::RandomAccessFile& file);

// The block that starts at `offset`. Empty at the end of the file.
std::optional<AvroFileBlock> FindAvroBlock(arrow::io::RandomAccessFile& file,
                                           const AvroHeader& header, std::int64_t offset);

// A block's records, one after the other.
std::string ReadAvroRecords(arrow::io::RandomAccessFile& file, const AvroHeader& header,
                            const AvroFileBlock& block);

}  // namespace parka
