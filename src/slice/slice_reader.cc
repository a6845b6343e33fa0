#include "slice/slice_reader.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

#include "base/parallel.h"
#include "base/text.h"
#include "slice/log_shards.h"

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
    : snapshot_(snapshot), scratch_(snapshot.table().runtime), columns_(std::move(columns)) {
  if (slice.base && !pruning.skips_base) {
    base_.emplace(snapshot, slice.group.partition, *slice.base);
    ranges_ = pruning.base_ranges ? pruning.base_ranges(*base_) : base_->row_groups();
  }
  if (slice.logs.empty()) return;
  if (ranges_.empty() && !pruning.keys.empty() && !LogsMayHoldAny(snapshot, slice, pruning.keys))
    return;

  LogShards shards(snapshot, rule, slice, WithMergeColumns(snapshot, rule, *columns_), scratch_);
  if (shards.size() > 1) spilled_patch_.emplace(scratch_, columns_);
  Pile loose;
  for (std::size_t shard = 0; shard < shards.size(); ++shard) {
    Patch patch =
        MergeLogs(rule, slice, pruning, SliceLog(snapshot.table().config, rule, shards.Take(shard)),
                  shards.is_positional());
    added_rows_ += patch.added.rows();
    loose.Add(scratch_, columns_, patch.rows, PlaceEdits(patch));
    if (!spilled_patch_ && !ranges_.empty()) patch_ = std::move(patch);
  }
  loose_parts_ = loose.Split(
      std::min(kLoosePartRows, 1 + (loose.rows() * scratch_.batch_bytes() / (1 + loose.bytes()))));
}

Patch SliceReader::MergeLogs(const MergeRule& rule, const FileSlice& slice, const Pruning& pruning,
                             const SliceLog& log, bool is_positional) {
  const bool is_partial = log.has_partial_rows() || rule.fill != Fill::kNothing;
  const auto may_want = [&](const BatchPtr& rows) {
    return rows && (!pruning.may_want || pruning.may_want(*rows));
  };
  // A row put together from several may be wanted though none of them is.
  if (ranges_.empty() && !is_partial && std::ranges::none_of(log.rows(), may_want)) return {};

  BaseMatches matches;
  if (slice.base) {
    if (!base_) base_.emplace(snapshot_, slice.group.partition, *slice.base);
    const auto outranks = [&](std::uint32_t id, const Version& largest) {
      return !is_partial && Replaces(log.fold().WinningVersion(id), largest);
    };
    matches =
        MatchBaseFile(snapshot_, rule, *base_, log.fold().index(), outranks, log.ClaimedMatches());
    if (!is_positional) KeepFirstOfEachKey(matches, log.fold().size());
  }
  return is_partial
             ? PatchPartialRows(snapshot_, rule, log, base_ ? &*base_ : nullptr, matches, columns_)
             : PatchWholeRows(log, matches);
}

RowRuns SliceReader::PlaceEdits(const Patch& patch) {
  RowRuns loose;
  auto edit = patch.edits.begin();
  const auto pass_until = [&](auto end) {
    for (; edit != end; ++edit) {
      if (edit->replacement) loose.Add(*edit->replacement);
    }
  };
  const auto first_at = [&](std::int64_t position) {
    return std::ranges::lower_bound(patch.edits, position, {}, &Patch::Edit::position);
  };
  for (std::size_t part = 0; part < ranges_.size(); ++part) {
    pass_until(first_at(ranges_[part].begin));
    const auto first = std::exchange(edit, first_at(ranges_[part].end));
    if (spilled_patch_) spilled_patch_->Add(part, {first, edit}, patch.rows);
  }
  pass_until(patch.edits.end());
  loose.Add(patch.added);
  return loose;
}

std::vector<BatchPtr> SliceReader::Read(std::size_t part) const {
  if (part >= ranges_.size() || !base_) return Drain(loose_parts_[part - ranges_.size()].Read());
  const Patch loaded = spilled_patch_ ? spilled_patch_->Load(part) : Patch();
  const Patch& patch = spilled_patch_ ? loaded : patch_;
  std::vector<BatchPtr> batches = base_->Read(ranges_[part], columns_);
  std::int64_t position = ranges_[part].begin;
  for (BatchPtr& batch : batches) {
    const std::int64_t rows = batch->num_rows();
    batch = ApplyEdits(batch, position, patch.edits, patch.rows);
    position += rows;
  }
  return batches;
}

void SliceReader::ForEachBatch(const std::function<void(const BatchPtr&)>& take,
                               std::size_t first_part) const {
  InOrder<std::vector<BatchPtr>> read(*snapshot_.table().runtime.executor, parts() - first_part,
                                      scratch_.read_ahead(),
                                      [&](std::size_t i) { return Read(first_part + i); });
  while (auto batches = read.Next()) {
    for (BatchPtr& batch : *batches) take(std::exchange(batch, nullptr));
  }
}

}  // namespace parka
