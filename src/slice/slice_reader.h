#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "slice/base_file.h"
#include "slice/spilled_patch.h"

namespace parka {

// Lets a reader leave out rows that its caller would drop anyway. An unset member leaves out none.
struct Pruning {
  // The parts of the base file in which a wanted row may be, in order.
  std::function<std::vector<RowRange>(const BaseFile&)> base_ranges;
  // Whether any of these rows from a log may be wanted.
  std::function<bool(const arrow::RecordBatch&)> may_want;
  std::span<const std::string_view> keys;  // If there are any, no other key is wanted.
  bool skips_base = false;  // No row of the base file is wanted, so it may stay unopened.
};

// The merged rows of a file slice, in parts that can be read side by side. A row that a log has
// replaced keeps its place, and is never brought back by pruning.
class SliceReader {
 public:
  // Does all the work on keys. `snapshot` must outlive the reader, and `rule` matters only if the
  // slice has logs.
  SliceReader(const Snapshot& snapshot, const MergeRule& rule, const FileSlice& slice,
              SchemaPtr columns, const Pruning& pruning = {});

  std::size_t parts() const { return ranges_.size() + loose_parts_.size(); }
  std::int64_t MostRows() const { return (base_ ? base_->rows() : 0) + added_rows_; }

  // Thread-safe, and the same batches each time.
  std::vector<BatchPtr> Read(std::size_t part) const;

  // The parts in order, while other threads decode the next ones.
  void ForEachBatch(const std::function<void(const BatchPtr&)>& take,
                    std::size_t first_part = 0) const;

  // The first parts are the base file with the patch, for a caller that applies it by itself.
  // `patch()` is null if there is no such file, or the patch does not fit in memory.
  std::size_t base_parts() const { return ranges_.size(); }
  const BaseFile& base() const { return *base_; }
  const Patch* patch() const { return base_ && !spilled_patch_ ? &patch_ : nullptr; }

 private:
  Patch MergeLogs(const MergeRule& rule, const FileSlice& slice, const Pruning& pruning,
                  const SliceLog& log, bool is_positional);

  // Returns the rows that have no place in `ranges_`.
  RowRuns PlaceEdits(const Patch& patch);

  const Snapshot& snapshot_;
  Scratch scratch_;
  SchemaPtr columns_;
  std::optional<BaseFile> base_;
  std::vector<RowRange> ranges_;
  Patch patch_;
  std::optional<SpilledPatch> spilled_patch_;  // Takes the place of `patch_`.
  std::vector<Pile> loose_parts_;
  std::int64_t added_rows_ = 0;
};

}  // namespace parka
