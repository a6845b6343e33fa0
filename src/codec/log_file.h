#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/io/type_fwd.h>

#include "base/batches.h"

namespace parka {

// The numbers of these two enums are Hudi's.
enum class BlockType : std::uint8_t {
  kCommand = 0,
  kDelete = 1,
  kCorrupt = 2,
  kAvro = 3,
  kHFile = 4,
  kParquet = 5,
  kCdc = 6,
};

enum class BlockHeader : std::uint8_t {
  kInstant = 0,
  kTargetInstant = 1,
  kSchema = 2,
  kCommandType = 3,
  kCompactedInstants = 4,
  kRecordPositions = 5,
  kBlockIdentifier = 6,
  kIsPartial = 7,
  kPositionsBaseInstant = 8,
};

struct LogBlock {
  // Empty if the block has no such header.
  std::string_view Header(BlockHeader key) const;

  BlockType type;
  std::map<BlockHeader, std::string> headers;
  BufferPtr content;
  std::int64_t offset = 0;  // Where the block begins and ends in its file.
  std::int64_t end = 0;
  std::int64_t content_offset = 0;
  std::int64_t content_size = 0;
};

// Each stretch of bytes that is no whole block becomes one block of type kCorrupt, since only the
// caller can tell a failed write's leftovers from damage. The contents are left unread.
std::vector<LogBlock> ScanLogFile(arrow::io::RandomAccessFile& file);

// The same with the contents, which share the memory of `file`.
std::vector<LogBlock> ParseLogFile(const BufferPtr& file);

BufferPtr EncodeLogBlock(const LogBlock& block);

}  // namespace parka
