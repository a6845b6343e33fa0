#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "base/batches.h"

namespace parka {

// A row among several batches.
struct RowRef {
  auto operator<=>(const RowRef&) const = default;

  std::uint32_t batch;
  std::uint32_t row;
};

// Rows picked from several batches, kept as runs of neighbours.
class RowRuns {
 public:
  struct Run {
    RowRef first;
    std::uint32_t count;
  };

  void Add(RowRef first, std::int64_t count = 1) {
    if (count == 0) return;
    if (runs_.empty() || runs_.back().first.batch != first.batch ||
        runs_.back().first.row + runs_.back().count != first.row) {
      runs_.push_back({first, 0});
    }
    runs_.back().count += static_cast<std::uint32_t>(count);
    rows_ += count;
  }

  void Add(const RowRuns& more) {
    for (const Run& run : more.runs_) Add(run.first, run.count);
  }

  std::span<const Run> runs() const { return runs_; }
  std::int64_t rows() const { return rows_; }

 private:
  std::vector<Run> runs_;
  std::int64_t rows_ = 0;
};

// The picked rows of `schema`'s columns, which each batch that is picked from must have, in the
// same order. A single run is not copied.
BatchPtr Gather(const SchemaPtr& schema, std::span<const BatchPtr> batches, const RowRuns& picks);

// The same as a stream of batches of moderate size. Long runs are not copied.
BatchStream GatherStream(SchemaPtr schema, std::span<const BatchPtr> batches, const RowRuns& picks);

// The first columns of a batch, which `schema` describes.
BatchPtr FirstColumns(const SchemaPtr& schema, const arrow::RecordBatch& batch);

// Rows of one batch in any order. Two columns that share their memory still do afterwards.
BatchPtr TakeRows(const arrow::RecordBatch& batch, std::span<const std::int32_t> rows);

}  // namespace parka
