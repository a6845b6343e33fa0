#pragma once

#include <algorithm>
#include <vector>

#include "slice/log_batches.h"
#include "spill/pile.h"

namespace parka {

// A slice's log records, in shares by key that each fit in memory. Mostly there is one.
class LogShards {
 public:
  LogShards(const Snapshot& snapshot, const MergeRule& rule, const FileSlice& slice,
            const SchemaPtr& columns, const Scratch& scratch);

  std::size_t size() const { return std::max<std::size_t>(spilled_.size(), 1); }
  bool is_positional() const { return is_positional_; }  // See ReadLogBatches().

  // Once for each shard.
  std::vector<LogBatch> Take(std::size_t shard);

 private:
  struct Kept {
    LogBatch shape;  // Without its rows.
    Pile rows;
  };

  static Kept Keep(const Scratch& scratch, LogBatch batch);

  std::vector<LogBatch> in_memory_;
  std::vector<std::vector<Kept>> spilled_;
  bool is_positional_;
};

}  // namespace parka
