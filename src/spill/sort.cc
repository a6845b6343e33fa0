#include "spill/sort.h"

#include <algorithm>
#include <queue>
#include <ranges>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "schema/column_view.h"

namespace parka {
namespace {

// Each run being merged has one batch in memory.
constexpr std::size_t kRunsPerMerge = 8;

// While rows are being sorted, their last column has the sort key.
ColumnView KeysIn(const arrow::RecordBatch& rows) {
  return ColumnView(*rows.column(rows.num_columns() - 1));
}

SchemaPtr ColumnsOut(const arrow::RecordBatch& rows, bool is_last_step) {
  return is_last_step ? Check(rows.schema()->RemoveField(rows.num_columns() - 1)) : rows.schema();
}

Pile SortInMemory(const Scratch& scratch, const Pile& rows, const SortKeyOf& key_of,
                  bool is_last_step) {
  std::vector<BatchPtr> batches = Drain(rows.Read());
  std::vector<std::pair<std::string_view, RowRef>> order;
  order.reserve(rows.rows());
  for (RowRef ref{0, 0}; ref.batch < batches.size(); ++ref.batch) {
    BatchPtr& batch = batches[ref.batch];
    batch = Check(batch->AddColumn(batch->num_columns(), "sort key", key_of(*batch)));
    const ColumnView keys = KeysIn(*batch);
    for (ref.row = 0; ref.row < batch->num_rows(); ++ref.row)
      order.emplace_back(keys.Bytes(ref.row), ref);
  }
  std::ranges::sort(order);
  RowRuns picks;
  for (const auto& [key, ref] : order) picks.Add(ref);
  Pile sorted;
  sorted.Add(scratch, ColumnsOut(*batches[0], is_last_step), batches, picks);
  return sorted;
}

Pile Merge(const Scratch& scratch, std::span<const Pile> runs, bool is_last_step) {
  std::vector<BatchStream> streams;
  std::vector<BatchPtr> batches;
  std::vector<ColumnView> keys;
  using Head = std::pair<std::string_view, RowRef>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  for (std::uint32_t run = 0; run < runs.size(); ++run) {
    batches.push_back(streams.emplace_back(runs[run].Read())());
    heads.push({keys.emplace_back(KeysIn(*batches[run])).Bytes(0), {run, 0}});
  }

  const SchemaPtr columns = ColumnsOut(*batches[0], is_last_step);
  Pile merged;
  RowRuns picks;
  while (!heads.empty()) {
    RowRef ref = heads.top().second;
    heads.pop();
    picks.Add(ref);
    if (++ref.row == batches[ref.batch]->num_rows()) {
      merged.Add(scratch, Gather(columns, batches, std::exchange(picks, {})));
      batches[ref.batch] = streams[ref.batch]();
      if (!batches[ref.batch]) continue;
      keys[ref.batch] = KeysIn(*batches[ref.batch]);
      ref.row = 0;
    }
    heads.emplace(keys[ref.batch].Bytes(ref.row), ref);
  }
  return merged;
}

}  // namespace

Pile SortRows(const Scratch& scratch, const Pile& rows, const SortKeyOf& key_of) {
  std::vector<Pile> runs = rows.SplitToFit(scratch);
  for (Pile& run : runs) run = SortInMemory(scratch, run, key_of, runs.size() == 1);
  while (runs.size() > 1) {
    std::vector<Pile> longer;
    for (const auto some : runs | std::views::chunk(kRunsPerMerge)) {
      longer.push_back(Merge(scratch, some, runs.size() <= kRunsPerMerge));
    }
    runs = std::move(longer);
  }
  return runs.empty() ? Pile() : std::move(runs[0]);
}

}  // namespace parka
