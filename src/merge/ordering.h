#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/batches.h"
#include "schema/column_view.h"

namespace parka {

// An ordering value of any type, in a form that compares as Java compares the original.
// A missing one is the smallest.
struct OrderingValue {
  auto operator<=>(const OrderingValue&) const = default;

  bool present = false;
  std::int64_t number = 0;  // The value itself, for a single column stored as an int or a long.
  std::string_view bytes;
};

// The ordering values of a batch. They point into this object, or any copy of it.
class OrderingColumn {
 public:
  // No ordering: all values are missing, so they tie and the later row wins.
  OrderingColumn() = default;

  // Columns compare from left to right. A null in any of them makes the value missing.
  explicit OrderingColumn(std::span<const ArrayPtr> columns);

  OrderingValue operator[](std::int64_t row) const {
    if (!view_ || view_->IsNull(row)) return {};
    if (is_number_) return {.present = true, .number = view_->Integer(row)};
    return {.present = true, .bytes = view_->Bytes(row)};
  }

 private:
  ArrayPtr values_;
  std::optional<ColumnView> view_;
  bool is_number_ = false;
};

// Bytes for each row that sort as the columns do, from left to right and nulls first.
ArrayPtr SortKeys(std::span<const ArrayPtr> columns);

bool IsStoredAsInteger(const arrow::DataType& type);

}  // namespace parka
