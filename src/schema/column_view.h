#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/type_fwd.h>

namespace parka {

// Reads the values of a column of one of the table types, with no virtual call or allocation.
// The array must outlive it. A map's one child is a struct of key and value.
class ColumnView {
 public:
  explicit ColumnView(const arrow::Array& array);

  const arrow::DataType& type() const { return *type_; }
  arrow::Type::type id() const { return id_; }
  const std::vector<ColumnView>& children() const { return children_; }

  bool may_have_nulls() const { return validity_ != nullptr || id_ == arrow::Type::NA; }
  bool IsNull(std::int64_t row) const {
    return validity_ != nullptr ? !Bit(validity_, row) : id_ == arrow::Type::NA;
  }

  bool Bool(std::int64_t row) const { return Bit(values_, row); }

  template <typename T>
  T Value(std::int64_t row) const {
    T value;
    std::memcpy(&value, values_ + ((offset_ + row) * sizeof(T)), sizeof(T));
    return value;
  }

  // For any type stored in 32 or 64 bits.
  std::int64_t Integer(std::int64_t row) const {
    return width_ == 4 ? Value<std::int32_t>(row) : Value<std::int64_t>(row);
  }

  // Where the items of `count` lists or maps, or the bytes of as many strings, begin and end.
  std::pair<std::int32_t, std::int32_t> Range(std::int64_t row, std::int64_t count = 1) const {
    return {Value<std::int32_t>(row), Value<std::int32_t>(row + count)};
  }

  // The bytes of `count` values, of fixed width or not.
  std::string_view Bytes(std::int64_t row, std::int64_t count = 1) const {
    if (width_ > 0) return {values_ + ((offset_ + row) * width_), std::size_t(count * width_)};
    const auto [begin, end] = Range(row, count);
    return {bytes_ + begin, std::size_t(end - begin)};
  }

 private:
  ColumnView(const arrow::ArrayData& data, std::int64_t parent_offset);

  bool Bit(const char* bits, std::int64_t row) const {
    return ((bits[(offset_ + row) >> 3] >> ((offset_ + row) & 7)) & 1) != 0;
  }

  const arrow::DataType* type_;
  arrow::Type::type id_;
  std::int64_t offset_;
  int width_;
  const char* validity_;
  const char* values_;
  const char* bytes_;
  std::vector<ColumnView> children_;
};

std::vector<ColumnView> ViewColumns(const arrow::RecordBatch& batch);

}  // namespace parka
