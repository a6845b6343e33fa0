#include "codec/parquet_strings.h"

#include <cstring>
#include <limits>
#include <span>

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/util/bit_util.h>
#include <parquet/column_reader.h>

#include "base/fail.h"
#include "schema/column_builder.h"

namespace parka {
namespace {

constexpr std::int64_t kValuesAtOnce = 2048;

// Most values are short, and two overlapping copies of a fixed size then beat a call to memcpy.
template <std::size_t kSize>
bool CopyEnds(const parquet::ByteArray& value, char* out) {
  if (value.len < kSize || value.len > 2 * kSize) return false;
  std::memcpy(out, value.ptr, kSize);
  std::memcpy(out + value.len - kSize, value.ptr + value.len - kSize, kSize);
  return true;
}

void Copy(const parquet::ByteArray& value, char* out) {
  if (CopyEnds<4>(value, out) || CopyEnds<8>(value, out) || CopyEnds<16>(value, out) ||
      CopyEnds<32>(value, out))
    return;
  if (value.len > 0) std::memcpy(out, value.ptr, value.len);
}

}  // namespace

ParquetStrings::ParquetStrings(std::shared_ptr<parquet::ColumnReader> column, TypePtr type)
    : column_(std::move(column)),
      type_(std::move(type)),
      levels_(kValuesAtOnce),
      values_(kValuesAtOnce) {}

ArrayPtr ParquetStrings::Next(std::int64_t rows) {
  const BufferPtr offset_buffer =
      Check(arrow::AllocateBuffer((rows + 1) * std::int64_t{sizeof(std::int32_t)}));
  auto* const offsets = offset_buffer->mutable_data_as<std::int32_t>();
  offsets[0] = 0;
  BufferPtr validity;
  ByteSink bytes;
  for (std::int64_t row = 0; row < rows;) {
    std::int64_t present = 0;
    const std::int64_t count = static_cast<parquet::ByteArrayReader&>(*column_).ReadBatch(
        std::min(kValuesAtOnce, rows - row), levels_.data(), nullptr, values_.data(), &present);
    if (count <= 0)
      Fail(ErrorKind::kCorrupt, "a column has fewer values than its row group has rows");

    std::size_t size = 0;
    for (const parquet::ByteArray& value : std::span(values_).first(present)) size += value.len;
    if (bytes.size() + size > std::numeric_limits<std::int32_t>::max()) {
      Fail(ErrorKind::kUnsupported, "a column holds more than 2 GiB in one batch of rows");
    }
    if (row == 0) bytes.Reserve(std::min<std::size_t>(size * rows / count * 9 / 8, 64 << 20));
    char* const start = bytes.Extend(size) - offsets[row];

    if (present < count && !validity) {
      validity = Check(arrow::AllocateBitmap(rows));
      std::memset(validity->mutable_data(), 0xFF, validity->size());
    }
    std::int32_t end = offsets[row];
    for (std::int64_t i = 0, next = 0; i < count; ++i) {
      if (present == count || (levels_[i] > 0 && next < present)) {
        Copy(values_[next], start + end);
        end += static_cast<std::int32_t>(values_[next++].len);
      } else {
        arrow::bit_util::ClearBit(validity->mutable_data(), row + i);
      }
      offsets[row + i + 1] = end;
    }
    row += count;
  }
  return arrow::MakeArray(
      arrow::ArrayData::Make(type_, rows, {validity, offset_buffer, bytes.Finish()}));
}

}  // namespace parka
