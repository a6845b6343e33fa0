#include "merge/fold.h"

#include <arrow/array.h>

namespace parka {

namespace {

std::size_t CountRows(std::span<const Versions> batches) {
  std::size_t rows = 0;
  for (const Versions& batch : batches) rows += batch.keys->length();
  return rows;
}

}  // namespace

Fold::Fold(std::span<const Versions> batches)
    : batches_(batches), index_(CountRows(batches)), cleared_(CountRows(batches)) {
  winners_.reserve(cleared_.size());
  std::vector<std::uint32_t> ids;
  for (RowRef ref{0, 0}; ref.batch < batches.size(); ref = {ref.batch + 1, 0}) {
    const Versions& batch = batches[ref.batch];
    ids.resize(batch.keys->length());
    index_.Insert(*batch.keys, 0, ids);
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
