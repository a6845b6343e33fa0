#pragma once

#include <optional>
#include <vector>

#include "merge/fold.h"
#include "slice/log_blocks.h"
#include "table/merge_rule.h"

namespace parka {

// The records of a slice's logs, decoded and folded by key.
class SliceLog {
 public:
  // `columns` must include those that WithMergeColumns() adds.
  SliceLog(const Snapshot& snapshot, const MergeRule& rule, const FileSlice& slice,
           const SchemaPtr& columns);
  SliceLog(const SliceLog&) = delete;
  SliceLog& operator=(const SliceLog&) = delete;
  ~SliceLog() = default;

  const Fold& fold() const { return *fold_; }

  // These two run in parallel. A batch of deletes has no rows, only versions.
  const std::vector<BatchPtr>& rows() const { return rows_; }
  const std::vector<Versions>& versions() const { return versions_; }

  // A partial update sets only some columns; the others are null in its batch.
  bool has_partial_rows() const { return has_partial_rows_; }
  bool Sets(std::uint32_t batch, int column) const {
    return set_columns_[batch].empty() || set_columns_[batch][column];
  }

  // Whether each record was written for a row position in the present base file.
  bool is_positional() const { return is_positional_; }

 private:
  void AddRows(const Snapshot& snapshot, const MergeRule& rule, const std::string& partition,
               const LogBlock& block, const SchemaPtr& columns);
  void AddDeletes(const TableConfig& config, const MergeRule& rule, const LogBlock& block,
                  const arrow::Schema& columns);

  std::vector<BatchPtr> rows_;
  std::vector<Versions> versions_;
  std::vector<std::vector<bool>> set_columns_;
  std::optional<Fold> fold_;
  bool has_partial_rows_ = false;
  bool is_positional_ = true;
};

}  // namespace parka
