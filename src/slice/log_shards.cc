#include "slice/log_shards.h"

#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "spill/shuffle.h"

namespace parka {

LogShards::LogShards(const Snapshot& snapshot, const MergeRule& rule, const FileSlice& slice,
                     const SchemaPtr& columns, const Scratch& scratch) {
  std::vector<Kept> all;
  std::int64_t bytes = 0;
  std::int64_t rows = 0;
  is_positional_ = ReadLogBatches(snapshot, rule, slice, columns, [&](LogBatch batch) {
    rows += batch.rows->num_rows();
    bytes += BytesOf(*batch.rows) + (Pile::kIndexBytesPerRow * batch.rows->num_rows());
    in_memory_.push_back(std::move(batch));
    if (bytes <= scratch.work_bytes()) return;
    for (LogBatch& held : std::exchange(in_memory_, {}))
      all.push_back(Keep(scratch, std::move(held)));
  });
  if (all.empty()) return;

  spilled_.resize(std::clamp<std::int64_t>(rows, 1, 1 + (bytes / scratch.work_bytes())));
  for (Kept& kept : all) {
    const BatchStream batches = std::exchange(kept.rows, {}).Read();
    for (LogBatch batch = kept.shape; (batch.rows = batches());) {
      std::int64_t begin = 0;
      for (const Stretch& stretch :
           GroupRows(batch.rows,
                     ShardsOfKeys(*batch.Keys(snapshot.table().config), std::ssize(spilled_)))) {
        spilled_[stretch.pile].push_back(Keep(scratch, {batch.rows->Slice(begin, stretch.rows),
                                                        batch.is_deletes, batch.set_columns}));
        begin += stretch.rows;
      }
    }
  }
}

std::vector<LogBatch> LogShards::Take(std::size_t shard) {
  if (spilled_.empty()) return std::move(in_memory_);
  std::vector<LogBatch> batches;
  for (const Kept& kept : std::exchange(spilled_[shard], {})) {
    for (const BatchPtr& rows : Drain(kept.rows.Read()))
      batches.emplace_back(kept.shape).rows = rows;
  }
  return batches;
}

LogShards::Kept LogShards::Keep(const Scratch& scratch, LogBatch batch) {
  Pile rows;
  rows.Add(scratch, std::exchange(batch.rows, nullptr));
  return {std::move(batch), std::move(rows)};
}

}  // namespace parka
