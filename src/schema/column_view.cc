#include "schema/column_view.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

namespace parka {
namespace {

const char* BufferAt(const arrow::ArrayData& data, std::size_t index) {
  const bool present = index < data.buffers.size() && data.buffers[index];
  return present ? data.buffers[index]->data_as<char>() : nullptr;
}

}  // namespace

ColumnView::ColumnView(const arrow::Array& array) : ColumnView(*array.data(), 0) {}

ColumnView::ColumnView(const arrow::ArrayData& data, std::int64_t parent_offset)
    : type_(data.type.get()),
      id_(type_->id()),
      offset_(data.offset + parent_offset),
      width_(type_->byte_width()),
      validity_(data.MayHaveNulls() ? BufferAt(data, 0) : nullptr),
      values_(BufferAt(data, 1)),
      bytes_(BufferAt(data, 2)) {
  for (const auto& child : data.child_data) {
    children_.push_back({*child, id_ == arrow::Type::STRUCT ? offset_ : 0});
  }
}

std::vector<ColumnView> ViewColumns(const arrow::RecordBatch& batch) {
  std::vector<ColumnView> views;
  for (const auto& column : batch.columns()) views.emplace_back(*column);
  return views;
}

}  // namespace parka
