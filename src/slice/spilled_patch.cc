#include "slice/spilled_patch.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "schema/column_builder.h"
#include "schema/column_view.h"

namespace parka {

void SpilledPatch::Add(std::size_t part, std::span<const Patch::Edit> edits,
                       std::span<const BatchPtr> rows) {
  if (edits.empty()) return;
  Part& kept = parts_[part];
  ColumnBuilder numbers = RowBuilder(arrow::Schema(
      {arrow::field("position", arrow::int64()), arrow::field("replacement", arrow::int64())}));
  RowRuns picks;
  for (const Patch::Edit& edit : edits) {
    numbers.children()[0].AppendValue(edit.position);
    if (edit.replacement) {
      numbers.children()[1].AppendValue(kept.replacements.rows() + picks.rows());
      picks.Add(*edit.replacement);
    } else {
      numbers.children()[1].AppendNull();
    }
    numbers.CloseStruct();
  }
  kept.replacements.Add(scratch_, columns_, rows, picks);
  kept.edits.Add(scratch_, FinishRows(numbers));
}

Patch SpilledPatch::Load(std::size_t part) const {
  const auto kept = parts_.find(part);
  if (kept == parts_.end()) return {};
  Patch patch{.rows = Drain(kept->second.replacements.Read())};
  std::vector<RowRef> refs;
  for (RowRef ref{0, 0}; ref.batch < patch.rows.size(); ++ref.batch) {
    for (ref.row = 0; ref.row < patch.rows[ref.batch]->num_rows(); ++ref.row) refs.push_back(ref);
  }
  for (const BatchPtr& batch : Drain(kept->second.edits.Read())) {
    const std::vector<ColumnView> numbers = ViewColumns(*batch);
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      patch.edits.push_back({numbers[0].Integer(row)});
      if (!numbers[1].IsNull(row)) patch.edits.back().replacement = refs[numbers[1].Integer(row)];
    }
  }
  std::ranges::sort(patch.edits, {}, &Patch::Edit::position);
  return patch;
}

}  // namespace parka
