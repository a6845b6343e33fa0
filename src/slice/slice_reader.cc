#include "slice/slice_reader.h"

#include <algorithm>

#include <arrow/record_batch.h>

namespace parka {
namespace {

constexpr std::int64_t kLoosePartRows = 32 << 10;

// Without positions, Java lets a log record meet only the first base row that has its key.
void KeepFirstOfEachKey(BaseMatches& base, std::uint32_t keys) {
  std::vector<bool> seen(keys);
  std::erase_if(base.matches, [&](const BaseMatches::Match& match) {
    const bool is_repeat = seen[match.id];
    seen[match.id] = true;
    return is_repeat;
  });
}

}  // namespace

SliceReader::SliceReader(const Snapshot& snapshot, const MergeRule& rule, const FileSlice& slice,
                         SchemaPtr columns, const Pruning& pruning)
    : columns_(std::move(columns)) {
  if (slice.base && !pruning.skips_base) {
    base_.emplace(snapshot, slice.group.partition, *slice.base);
    ranges_ = pruning.base_ranges ? pruning.base_ranges(*base_) : base_->row_groups();
  }
  if (!slice.logs.empty()) MergeLogs(snapshot, rule, slice, pruning);
}

void SliceReader::MergeLogs(const Snapshot& snapshot, const MergeRule& rule, const FileSlice& slice,
                            const Pruning& pruning) {
  const SliceLog log(snapshot, rule, slice, WithMergeColumns(snapshot, rule, *columns_));
  const bool is_partial = log.has_partial_rows() || rule.fill != Fill::kNothing;
  const auto may_want = [&](const BatchPtr& rows) {
    return rows && (!pruning.may_want || pruning.may_want(*rows));
  };
  // A row put together from several may be wanted though none of them is.
  if (ranges_.empty() && !is_partial && std::ranges::none_of(log.rows(), may_want)) return;

  BaseMatches matches;
  if (slice.base) {
    if (!base_) base_.emplace(snapshot, slice.group.partition, *slice.base);
    matches = MatchBaseFile(snapshot, rule, *base_, log.fold().index());
    if (!log.is_positional()) KeepFirstOfEachKey(matches, log.fold().size());
  }
  patch_ = is_partial
               ? PatchPartialRows(snapshot, rule, log, base_ ? &*base_ : nullptr, matches, columns_)
               : PatchWholeRows(log, matches);

  RowRuns loose;
  auto range = ranges_.begin();
  for (const Patch::Edit& edit : patch_.edits) {
    while (range != ranges_.end() && range->end <= edit.position) ++range;
    const bool has_place = range != ranges_.end() && range->begin <= edit.position;
    if (!has_place && edit.replacement) loose.Add(*edit.replacement);
  }
  loose.Add(patch_.added);
  loose_rows_ = loose.Split(kLoosePartRows);
}

std::int64_t SliceReader::MostRows() const {
  return (base_ ? base_->rows() : 0) + patch_.added.rows();
}

std::vector<BatchPtr> SliceReader::Read(std::size_t part) const {
  if (part >= ranges_.size() || !base_)
    return {Gather(columns_, patch_.rows, loose_rows_[part - ranges_.size()])};
  std::vector<BatchPtr> batches = base_->Read(ranges_[part], columns_);
  std::int64_t position = ranges_[part].begin;
  for (BatchPtr& batch : batches) {
    const std::int64_t rows = batch->num_rows();
    batch = ApplyEdits(batch, position, patch_.edits, patch_.rows);
    position += rows;
  }
  return batches;
}

}  // namespace parka
