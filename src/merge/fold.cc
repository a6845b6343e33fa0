#include "merge/fold.h"

#include <arrow/array.h>

namespace parka {

Fold::Fold(std::span<const Versions> batches, const RowRuns& rows)
    : batches_(batches), index_(rows.rows()), cleared_(rows.rows()) {
  winners_.reserve(rows.rows());
  std::vector<std::uint32_t> ids;
  for (const RowRuns::Run& run : rows.runs()) {
    const Versions& batch = batches[run.first.batch];
    ids.resize(run.count);
    index_.Insert(*batch.keys, run.first.row, ids);
    RowRef ref = run.first;
    for (const std::uint32_t id : ids) {
      if (id == winners_.size()) {
        winners_.push_back(ref);
      } else if (Replaces(batch[ref.row], At(winners_[id]))) {
        winners_[id] = ref;
      }
      if (!batch.is_delete.empty() && batch[ref.row].IsUnconditionalDelete()) cleared_[id] = true;
      ++ref.row;
    }
  }
}

}  // namespace parka
