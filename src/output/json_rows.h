#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/batches.h"
#include "schema/column_view.h"

namespace parka {

// Rows as JSON objects. The batch must outlive this.
class JsonRows {
 public:
  explicit JsonRows(const arrow::RecordBatch& rows);

  void Append(std::int64_t row, std::string& out) const;

 private:
  std::vector<ColumnView> columns_;
  std::vector<std::string> labels_;
  std::vector<bool> is_integer_;
};

}  // namespace parka
