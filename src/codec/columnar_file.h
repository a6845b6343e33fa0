#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/io/type_fwd.h>

#include "base/batches.h"
#include "codec/crc32.h"

namespace parquet {
class FileMetaData;
}

namespace parka {

// Rows of one row group, numbered from the start of the file.
struct RowRange {
  int row_group = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// What statistics say of one column, over consecutive stretches of rows. A bound may be looser than
// the values, is null where it is unknown, and takes no account of NaN.
struct Zones {
  std::vector<RowRange> rows;
  ArrayPtr min;
  ArrayPtr max;
  std::vector<bool> may_have_null;
  std::vector<bool> may_have_value;
  std::optional<std::int64_t> null_count;  // Only of a row group.
};

enum class Grain : std::uint8_t { kRowGroup, kPage };

struct ParquetBytes {
  arrow::io::RandomAccessFile* file;
  const parquet::FileMetaData* footer;
  CheckedSpan unread;  // What was left out of the footer, if anything. See lean_footer.h.
};

// A Parquet or ORC file. Thread-safe. What it throws does not name the file, so call it within
// Decoding().
class ColumnarFile {
 public:
  virtual ~ColumnarFile() = default;

  virtual SchemaPtr schema() const = 0;
  virtual const std::vector<RowRange>& row_groups() const = 0;

  // A long one is read on first use, and counts as absent if it is damaged.
  virtual std::optional<std::string_view> FooterValue(std::string_view /*key*/) const {
    return std::nullopt;
  }

  // Empty unless the file has statistics for a top-level column of exactly that name and type.
  virtual std::optional<Zones> ZonesOf(int /*row_group*/, const arrow::Field& /*column*/,
                                       Grain /*grain*/) const {
    return std::nullopt;
  }

  // Those of the file's top-level columns that `wanted` names, as the types they were written with.
  virtual BatchStream Read(const RowRange& rows, const arrow::Schema& wanted) const = 0;

  // The same for some rows of a group. There is at least one position, and they ascend.
  virtual BatchPtr Pick(int row_group, std::span<const std::int64_t> positions,
                        const arrow::Schema& wanted) const;

  // Empty unless it is a single Parquet file.
  virtual std::optional<ParquetBytes> parquet() const { return std::nullopt; }
};

}  // namespace parka
