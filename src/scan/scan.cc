#include "scan/scan.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "codec/parquet_writer.h"
#include "scan/pruner.h"
#include "scan/slice_finder.h"
#include "schema/conform.h"
#include "slice/slice_reader.h"

namespace parka {
namespace {

using ReaderPtr = std::shared_ptr<const SliceReader>;

// No row is newer than its file.
bool PredatesChanges(const ScanPlan& plan, const DataFile& base) {
  return plan.changed_by && base.instant < *plan.changed_by->begin();
}

BatchPtr KeepChanged(const BatchPtr& batch, const std::set<std::string, std::less<>>& changed_by) {
  const ColumnView times(*batch->GetColumnByName(kCommitTimeColumn));
  RowRuns changed;
  std::string_view time;
  bool is_changed = false;
  for (std::uint32_t row = 0; row < batch->num_rows(); ++row) {
    if (times.Bytes(row) != time) is_changed = changed_by.contains(time = times.Bytes(row));
    if (is_changed) changed.Add({0, row});
  }
  return Gather(batch->schema(), {&batch, 1}, changed);
}

bool HasOneLeaf(const std::shared_ptr<arrow::Field>& column) {
  const arrow::FieldVector& children = column->type()->fields();
  return children.empty() || (children.size() == 1 && HasOneLeaf(children[0]));
}

class Scanner {
 public:
  Scanner(ScanPlan plan, SchemaPtr columns, Condition condition,
          std::shared_ptr<const RowFilter> filter)
      : plan_(std::move(plan)),
        pruner_(*plan_.snapshot, std::move(condition)),
        filter_(std::move(filter)),
        columns_(std::move(columns)),
        shown_columns_(filter_ ? AppendColumns(*columns_, *filter_->columns()) : columns_),
        depth_(
            std::max<std::size_t>(Scratch(runtime()).read_ahead(), runtime().executor->threads())),
        opening_(*runtime().executor),
        reading_(*runtime().executor) {
    std::vector<std::string> names = shown_columns_->field_names();
    if (plan_.changed_by) names.emplace_back(kCommitTimeColumn);
    stored_columns_ = KeepColumns(*plan_.snapshot->schema()->stored, names);
    std::erase_if(plan_.slices, [&](const FileSlice& slice) {
      return !pruner_.MayWantPartition(slice.group.partition);
    });
    const std::vector<bool> is_out =
        RuleOutSlices(*plan_.snapshot, pruner_, plan_.slices, plan_.is_read_optimized);
    std::vector<FileSlice> all = std::exchange(plan_.slices, {});
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!is_out[i]) plan_.slices.push_back(std::move(all[i]));
    }
    runtime().observer->StartStage("Reading", std::ssize(plan_.slices));
  }

  BatchPtr Next() {
    while (ready_.empty()) {
      QueueParts();
      if (reading_.empty()) return nullptr;
      ready_.append_range(reading_.Pop());
    }
    BatchPtr batch = std::move(ready_.front());
    ready_.pop_front();
    return batch;
  }

 private:
  const Runtime& runtime() const { return plan_.snapshot->table().runtime; }

  void QueueParts() {
    while (reading_.size() < depth_) {
      if (current_ && next_part_ < current_->parts()) {
        reading_.Push(
            [this, reader = current_, part = next_part_++] { return ReadPart(*reader, part); });
        continue;
      }
      while (opening_.size() < depth_ && next_slice_ < plan_.slices.size()) {
        opening_.Push([this, index = next_slice_++] { return Open(plan_.slices[index]); });
      }
      if (current_) runtime().observer->Advance(1);
      current_ = opening_.empty() ? nullptr : opening_.Pop();
      next_part_ = 0;
      if (!current_) return;
    }
  }

  // Less is then in memory at once. It would cost a remote store more requests, and a file of
  // another make may have no pages to begin at. A column of several leaves is always read whole.
  std::vector<RowRange> InShortParts(const BaseFile& file, std::vector<RowRange> ranges) const {
    constexpr std::int64_t kPartRows = 32'768;
    if (plan_.snapshot->table().is_remote() || !HasOwnLayout(file.stored()) ||
        !std::ranges::all_of(stored_columns_->fields(), HasOneLeaf))
      return ranges;
    std::vector<RowRange> parts;
    for (const RowRange& range : ranges) {
      for (std::int64_t begin = range.begin; begin < range.end; begin += kPartRows)
        parts.push_back({range.row_group, begin, std::min(range.end, begin + kPartRows)});
    }
    return parts;
  }

  ReaderPtr Open(const FileSlice& slice) const {
    const Pruning pruning{
        .base_ranges =
            [this](const BaseFile& file) { return InShortParts(file, pruner_.BaseRanges(file)); },
        .may_want = [this](const arrow::RecordBatch& rows) { return pruner_.MayWantAny(rows); },
        .keys = pruner_.keys(),
        .skips_base = slice.base && PredatesChanges(plan_, *slice.base)};
    return std::make_shared<const SliceReader>(*plan_.snapshot, plan_.rule, slice, stored_columns_,
                                               pruning);
  }

  // The filter sees merged rows, so it cannot bring back one that a log has replaced.
  std::vector<BatchPtr> ReadPart(const SliceReader& reader, std::size_t part) const {
    std::vector<BatchPtr> batches;
    for (BatchPtr batch : reader.Read(part)) {
      if (plan_.changed_by) batch = KeepChanged(batch, *plan_.changed_by);
      if (!batch->schema()->Equals(*shown_columns_))
        batch = Conform(*batch, shown_columns_, Origin::kStored);
      if (filter_ && batch->num_rows() > 0)
        batch = Gather(columns_, {&batch, 1}, filter_->Select(batch));
      if (batch->num_rows() > 0) batches.push_back(std::move(batch));
    }
    return batches;
  }

  ScanPlan plan_;
  Pruner pruner_;
  std::shared_ptr<const RowFilter> filter_;
  SchemaPtr columns_;
  SchemaPtr shown_columns_;  // With the filter's.
  SchemaPtr stored_columns_;
  std::size_t next_slice_ = 0;
  ReaderPtr current_;
  std::size_t next_part_ = 0;
  std::deque<BatchPtr> ready_;
  std::size_t depth_;
  // Last, so that their work ends before what it refers to.
  ReadAhead<ReaderPtr> opening_;
  ReadAhead<std::vector<BatchPtr>> reading_;
};

void Count(Explanation::Level& level, std::int64_t total, std::int64_t kept) {
  level.total += total;
  level.skipped += total - kept;
}

void ExplainBaseFile(const BaseFile& file, const Pruner& pruner, Explanation& explanation) {
  const std::vector<RowRange> ranges = pruner.BaseRanges(file);
  Count(explanation.base_files, 1, ranges.empty() ? 0 : 1);
  if (!ranges.empty())
    Count(explanation.row_groups, std::ssize(file.row_groups()), std::ssize(ranges));
  for (const RowRange& range : ranges) {
    const RowRange& group = file.row_groups()[range.row_group];
    Count(explanation.rows, group.end - group.begin, range.end - range.begin);
  }
}

}  // namespace

BatchStream Scan(ScanPlan plan, SchemaPtr columns, Condition condition,
                 std::shared_ptr<const RowFilter> filter) {
  if (plan.slices.empty()) return StreamOf({});
  return [scanner = std::make_shared<Scanner>(std::move(plan), std::move(columns),
                                              std::move(condition), std::move(filter))] {
    return scanner->Next();
  };
}

Explanation ExplainScan(const ScanPlan& plan, Condition condition) {
  const Pruner pruner(*plan.snapshot, std::move(condition));
  Explanation explanation;
  Count(explanation.partitions, plan.skipped_partitions, 0);
  const std::vector<bool> is_out =
      RuleOutSlices(*plan.snapshot, pruner, plan.slices, plan.is_read_optimized);
  std::set<std::string_view> partitions;
  for (const auto& [slice, is_ruled_out] : std::views::zip(plan.slices, is_out)) {
    const bool is_wanted = pruner.MayWantPartition(slice.group.partition);
    if (partitions.insert(slice.group.partition).second)
      Count(explanation.partitions, 1, is_wanted ? 1 : 0);
    if (!is_wanted) continue;
    if (!is_ruled_out) explanation.log_files += std::ssize(slice.logs);
    if (slice.base && (is_ruled_out || PredatesChanges(plan, *slice.base))) {
      Count(explanation.base_files, 1, 0);
    } else if (slice.base) {
      ExplainBaseFile(BaseFile(*plan.snapshot, slice.group.partition, *slice.base), pruner,
                      explanation);
    }
  }
  return explanation;
}

}  // namespace parka
