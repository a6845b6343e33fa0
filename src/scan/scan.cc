#include "scan/scan.h"

#include <algorithm>
#include <deque>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "slice/slice_reader.h"

namespace parka {
namespace {

using ReaderPtr = std::shared_ptr<const SliceReader>;

class Scanner {
 public:
  Scanner(ScanPlan plan, SchemaPtr columns)
      : plan_(std::move(plan)),
        columns_(std::move(columns)),
        read_columns_(columns_),
        opening_(*runtime().executor),
        reading_(*runtime().executor) {
    if (plan_.changed_by) {
      read_columns_ =
          AppendColumns(*columns_, arrow::Schema({arrow::field(kCommitTimeColumn, arrow::utf8())}));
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
    while (!reading_.full()) {
      if (current_ && next_part_ < current_->parts()) {
        reading_.Push(
            [this, reader = current_, part = next_part_++] { return ReadPart(*reader, part); });
        continue;
      }
      while (!opening_.full() && next_slice_ < plan_.slices.size()) {
        opening_.Push([this, index = next_slice_++] { return Open(plan_.slices[index]); });
      }
      if (current_) runtime().observer->Advance(1);
      current_ = opening_.empty() ? nullptr : opening_.Pop();
      next_part_ = 0;
      if (!current_) return;
    }
  }

  ReaderPtr Open(const FileSlice& slice) const {
    Pruning pruning;
    // No row is newer than its file.
    pruning.skips_base =
        plan_.changed_by && slice.base && slice.base->instant < *plan_.changed_by->begin();
    return std::make_shared<const SliceReader>(*plan_.snapshot, plan_.rule, slice, read_columns_,
                                               pruning);
  }

  std::vector<BatchPtr> ReadPart(const SliceReader& reader, std::size_t part) const {
    std::vector<BatchPtr> batches = reader.Read(part);
    if (plan_.changed_by) {
      for (BatchPtr& batch : batches) batch = KeepChanged(batch);
    }
    std::erase_if(batches, [](const BatchPtr& batch) { return batch->num_rows() == 0; });
    return batches;
  }

  BatchPtr KeepChanged(const BatchPtr& batch) const {
    const ColumnView times(*batch->GetColumnByName(kCommitTimeColumn));
    RowRuns changed;
    std::string_view time;
    bool is_changed = false;
    for (std::uint32_t row = 0; row < batch->num_rows(); ++row) {
      if (times.Bytes(row) != time)
        is_changed = plan_.changed_by->contains(time = times.Bytes(row));
      if (is_changed) changed.Add({0, row});
    }
    return Gather(columns_, {&batch, 1}, changed);
  }

  ScanPlan plan_;
  SchemaPtr columns_;
  SchemaPtr read_columns_;
  std::size_t next_slice_ = 0;
  ReaderPtr current_;
  std::size_t next_part_ = 0;
  std::deque<BatchPtr> ready_;
  // Last, so that their work ends before what it refers to.
  ReadAhead<ReaderPtr> opening_;
  ReadAhead<std::vector<BatchPtr>> reading_;
};

}  // namespace

BatchStream Scan(ScanPlan plan, SchemaPtr columns) {
  if (!plan.slices.empty() && !plan.snapshot->schema()) {
    Fail(ErrorKind::kCorrupt, "{} has data files, but no commit gives their schema",
         plan.snapshot->table().path);
  }
  return [scanner = std::make_shared<Scanner>(std::move(plan), std::move(columns))] {
    return scanner->Next();
  };
}

}  // namespace parka
