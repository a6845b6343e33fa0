#include "schema/column_builder.h"

#include <algorithm>
#include <limits>

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_builders.h>

#include "base/fail.h"

namespace parka {
namespace {

using arrow::Type;

bool HasItems(Type::type id) { return id == Type::LIST || id == Type::MAP; }
bool HasBytes(Type::type id) { return id == Type::STRING || id == Type::BINARY; }

BufferPtr ValidityBitmap(std::int64_t length, const std::vector<std::int64_t>& null_rows) {
  if (null_rows.empty()) return nullptr;
  BufferPtr bitmap = Check(arrow::AllocateBitmap(length));
  std::memset(bitmap->mutable_data(), 0xFF, bitmap->size());
  for (const std::int64_t row : null_rows) arrow::bit_util::ClearBit(bitmap->mutable_data(), row);
  return bitmap;
}

}  // namespace

void ByteSink::Grow(std::size_t more) {
  capacity_ = std::max({size_ + more, 2 * capacity_, std::size_t{64}});
  if (!buffer_) buffer_ = Check(arrow::AllocateResizableBuffer(0));
  Check(buffer_->Resize(static_cast<std::int64_t>(capacity_)));
  data_ = buffer_->mutable_data_as<char>();
}

BufferPtr ByteSink::Finish() {
  Reserve(buffer_ ? 0 : 1);
  Check(buffer_->Resize(static_cast<std::int64_t>(size_), /*shrink_to_fit=*/false));
  return std::exchange(*this, {}).buffer_;
}

ColumnBuilder::ColumnBuilder(TypePtr type, bool nullable)
    : type_(std::move(type)), id_(type_->id()), width_(type_->byte_width()), nullable_(nullable) {
  for (const auto& field : type_->fields())
    children_.emplace_back(field->type(), field->nullable());
  if (HasItems(id_) || HasBytes(id_)) values_.AppendValue(std::int32_t{0});
}

void ColumnBuilder::Reserve(std::int64_t rows, std::size_t string_bytes) {
  if (id_ == Type::STRUCT) {
    for (ColumnBuilder& child : children_) child.Reserve(rows);
  } else {
    values_.Reserve(rows * (width_ > 0 ? width_ : sizeof(std::int32_t)));
    bytes_.Reserve(string_bytes);
  }
}

void ColumnBuilder::AppendNull() {
  null_rows_.push_back(length_);
  AppendBlank();
}

void ColumnBuilder::AppendBlank() {
  if (width_ > 0) {
    std::memset(values_.Extend(width_), 0, width_);
    ++length_;
  } else if (HasBytes(id_)) {
    AppendBytes("");
  } else if (HasItems(id_)) {
    CloseList();
  } else if (id_ == Type::BOOL) {
    AppendValue(false);
  } else {
    for (ColumnBuilder& child : children_)
      child.nullable_ ? child.AppendNull() : child.AppendBlank();
    CloseStruct();
  }
}

void ColumnBuilder::AppendRows(const ColumnView& from, std::int64_t begin, std::int64_t count) {
  if (count == 0) return;
  if (from.may_have_nulls()) {
    for (std::int64_t i = 0; i < count; ++i) {
      if (from.IsNull(begin + i)) null_rows_.push_back(length_ + i);
    }
  }
  if (width_ > 0) {
    values_.Append(from.Bytes(begin, count));
  } else if (HasBytes(id_)) {
    AppendOffsets(from, begin, count, static_cast<std::int64_t>(bytes_.size()));
    bytes_.Append(from.Bytes(begin, count));
  } else if (HasItems(id_)) {
    AppendOffsets(from, begin, count, children_[0].length());
    const auto [first, last] = from.Range(begin, count);
    children_[0].AppendRows(from.children()[0], first, last - first);
  } else if (id_ == Type::BOOL) {
    for (std::int64_t i = 0; i < count; ++i) values_.AppendValue(from.Bool(begin + i));
  } else {
    for (std::size_t i = 0; i < children_.size(); ++i) {
      children_[i].AppendRows(from.children()[i], begin, count);
    }
  }
  length_ += count;
}

void ColumnBuilder::AppendOffsets(const ColumnView& from, std::int64_t begin, std::int64_t count,
                                  std::int64_t first_offset) {
  const std::int64_t shift = first_offset - from.Value<std::int32_t>(begin);
  char* const out = values_.Extend(count * sizeof(std::int32_t));
  for (std::int64_t i = 0; i < count; ++i) {
    const auto offset = static_cast<std::int32_t>(from.Value<std::int32_t>(begin + i + 1) + shift);
    std::memcpy(out + (i * sizeof offset), &offset, sizeof offset);
  }
}

ArrayPtr ColumnBuilder::Finish() {
  if (id_ == Type::NA) return std::make_shared<arrow::NullArray>(length_);
  constexpr std::int32_t kMaxOffset = std::numeric_limits<std::int32_t>::max();
  if (bytes_.size() > kMaxOffset || length_ > kMaxOffset) {
    Fail(ErrorKind::kUnsupported, "a column holds more than 2 GiB in one batch of rows");
  }
  arrow::BufferVector buffers = {ValidityBitmap(length_, null_rows_)};
  if (id_ == Type::BOOL) {
    buffers.push_back(
        Check(arrow::internal::BytesToBits(values_.Finish()->span_as<std::uint8_t>())));
  } else if (id_ != Type::STRUCT) {
    buffers.push_back(values_.Finish());
  }
  if (HasBytes(id_)) buffers.push_back(bytes_.Finish());
  arrow::ArrayDataVector children;
  for (ColumnBuilder& child : children_) children.push_back(child.Finish()->data());
  return arrow::MakeArray(arrow::ArrayData::Make(type_, length_, std::move(buffers),
                                                 std::move(children), std::ssize(null_rows_)));
}

ColumnBuilder RowBuilder(const arrow::Schema& schema) {
  return ColumnBuilder(arrow::struct_(schema.fields()));
}

BatchPtr FinishRows(ColumnBuilder& rows) {
  return Check(arrow::RecordBatch::FromStructArray(rows.Finish()));
}

}  // namespace parka
