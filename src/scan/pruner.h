#pragma once

#include <optional>
#include <string>
#include <vector>

#include "merge/key_index.h"
#include "scan/filter.h"
#include "slice/base_file.h"

namespace parka {

// Rules out the parts of a table in which no row can meet a condition. Thread-safe.
class Pruner {
 public:
  // `snapshot` must outlive it.
  Pruner(const Snapshot& snapshot, Condition condition);

  bool MayWantPartition(const std::string& partition) const;

  // At most one range for each row group.
  std::vector<RowRange> BaseRanges(const BaseFile& file) const;

  bool MayWantAny(const arrow::RecordBatch& rows) const;

 private:
  std::optional<Zones> PartitionZone(const std::string& partition, const Condition& leaf) const;
  std::vector<RowRange> RangesOfKeys(const BaseFile& file) const;

  const Snapshot& snapshot_;
  Condition condition_;
  KeysPtr keys_;  // Set if only rows with these record keys can match.
  KeyIndex key_index_;
};

}  // namespace parka
