#include "slice/slice_log.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

namespace parka {

SliceLog::SliceLog(const TableConfig& config, const MergeRule& rule,
                   std::vector<LogBatch> batches) {
  for (LogBatch& batch : batches) {
    const KeysPtr keys = batch.Keys(config);
    if (batch.is_deletes) {
      const arrow::ArrayVector& columns = batch.rows->columns();
      versions_.push_back({keys, OrderingColumn(std::span(columns).subspan(1)),
                           std::vector<bool>(keys->length(), true)});
    } else {
      versions_.push_back(VersionsOf(rule, keys, *batch.rows));
    }
    rows_.push_back(batch.is_deletes ? nullptr : batch.rows);
    has_partial_rows_ = has_partial_rows_ || !batch.set_columns.empty();
    set_columns_.push_back(std::move(batch.set_columns));
  }
  fold_.emplace(versions_);
}

}  // namespace parka
