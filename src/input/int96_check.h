#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/batches.h"

namespace parquet {
class RowGroupReader;
}

namespace parka {

// Arrow reads an INT96 timestamp as microseconds, and drops the rest in silence. This reads one
// such column of a row group as it is stored, to find the rows where that matters.
class Int96Check {
 public:
  Int96Check(parquet::RowGroupReader& group, int leaf, std::string column);

  // For the batch that starts at that row of the group. Returns it with the values that can be put
  // right, and adds the other rows to `bad`, by their index in the batch.
  BatchPtr Apply(const BatchPtr& batch, std::int64_t first_row,
                 std::map<std::int64_t, std::string>& bad) const;

 private:
  std::string column_;
  std::vector<bool> is_lossy_;
  std::map<std::int64_t, std::int64_t> corrections_;  // Microseconds by row.
};

}  // namespace parka
