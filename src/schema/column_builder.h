#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/batches.h"
#include "schema/column_view.h"

namespace parka {

// Bytes that grow in Arrow's memory pool, and become a buffer without a copy.
class ByteSink {
 public:
  std::size_t size() const { return size_; }
  std::string_view view() const { return {data_, size_}; }

  void Clear() { size_ = 0; }

  void Reserve(std::size_t more) {
    if (more > capacity_ - size_) Grow(more);
  }

  // Room for `count` bytes, which the caller fills.
  char* Extend(std::size_t count) {
    Reserve(count);
    size_ += count;
    return data_ + size_ - count;
  }

  void Append(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(Extend(bytes.size()), bytes.data(), bytes.size());
  }

  template <typename T>
  void AppendValue(T value) {
    std::memcpy(Extend(sizeof value), &value, sizeof value);
  }

  // Leaves the sink empty.
  BufferPtr Finish();

 private:
  void Grow(std::size_t more);

  std::shared_ptr<arrow::ResizableBuffer> buffer_;
  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

// Builds a column of one of the table types. The caller picks the method that fits the type.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(TypePtr type, bool nullable = true);

  const arrow::DataType& type() const { return *type_; }
  arrow::Type::type id() const { return id_; }
  std::int64_t length() const { return length_; }

  // A map's one child is a struct of key and value.
  std::vector<ColumnBuilder>& children() { return children_; }

  void Reserve(std::int64_t rows, std::size_t string_bytes = 0);
  void AppendNull();

  // For a required field under a null struct, where Parquet's writer refuses a null.
  void AppendBlank();

  // Numbers, times, decimals and booleans.
  template <typename T>
  void AppendValue(T value) {
    values_.AppendValue(value);
    ++length_;
  }

  // For any type stored in 32 or 64 bits.
  void AppendInteger(std::int64_t value) {
    width_ == 4 ? AppendValue(static_cast<std::int32_t>(value)) : AppendValue(value);
  }

  // Strings and binaries. A fixed binary must have its type's width.
  void AppendBytes(std::string_view bytes) {
    if (width_ > 0) {
      values_.Append(bytes);
      ++length_;
    } else {
      bytes_.Append(bytes);
      AppendValue(static_cast<std::int32_t>(bytes_.size()));
    }
  }

  // These follow the appends to the children.
  void CloseList() { AppendValue(static_cast<std::int32_t>(children_[0].length())); }
  void CloseStruct() { ++length_; }

  // Copies from a column of the same type.
  void AppendRows(const ColumnView& from, std::int64_t begin, std::int64_t count);

  // Call once.
  ArrayPtr Finish();

 private:
  void AppendOffsets(const ColumnView& from, std::int64_t begin, std::int64_t count,
                     std::int64_t first_offset);

  TypePtr type_;
  arrow::Type::type id_;
  int width_;
  bool nullable_;
  std::int64_t length_ = 0;
  std::vector<std::int64_t> null_rows_;
  ByteSink values_;  // Or offsets. A boolean takes a byte until Finish().
  ByteSink bytes_;
  std::vector<ColumnBuilder> children_;
};

// A builder whose children are the schema's columns, and the batch that it has built.
ColumnBuilder RowBuilder(const arrow::Schema& schema);
BatchPtr FinishRows(ColumnBuilder& rows);

}  // namespace parka
