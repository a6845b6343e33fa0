#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/batches.h"

namespace parka {

// Aligned columns for a terminal. The first rows set the widths, so that the rest can stream;
// a longer value is never cut.
class TextTable {
 public:
  explicit TextTable(const arrow::Schema& schema);

  // Each returns the text that is ready to print.
  std::string Add(const arrow::RecordBatch& rows);
  std::string Finish();

 private:
  using Line = std::vector<std::string>;

  std::string Flush();
  std::string Format(const Line& line) const;

  Line header_;
  std::vector<bool> is_number_;
  std::vector<std::size_t> widths_;
  std::vector<Line> pending_;
  std::int64_t rows_ = 0;
};

}  // namespace parka
