#pragma once

#include <expected>
#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "parka/error.h"
#include "parka/input.h"
#include "parka/options.h"
#include "parka/results.h"
#include "parka/runtime.h"

namespace parka {

using WriteOutcome = std::expected<WriteResult, Conflict>;

// A Hudi table at a path. The object holds no state, so each call sees the latest commit, and
// threads may share it. Failures throw Error.
class Table {
 public:
  // Touches nothing: the first Upsert() or Insert() creates the table.
  explicit Table(const std::string& path, Runtime runtime = {});

  // Adds new keys and replaces stored ones, unless the stored row has a larger ordering value.
  // A row whose _hoodie_is_deleted column is true deletes its key. A write is one commit: whole or
  // absent, and durable on return.
  WriteOutcome Upsert(const Input& rows, const WriteOptions& options = {}) const;

  // Adds the rows without checking their keys.
  WriteOutcome Insert(const Input& rows, const WriteOptions& options = {}) const;

  // Needs only the key columns. A delete with an ordering value spares a newer row, and one that
  // lacks the partition columns searches every partition.
  WriteOutcome Delete(const Input& keys, const WriteOptions& options = {}) const;

  // A reader streams one snapshot, whatever is committed meanwhile, and may outlive the Table.
  // A failure in the middle of the stream arrives as the reader's Status.
  std::shared_ptr<arrow::RecordBatchReader> Read(const ReadOptions& options = {}) const;

  // The latest version of each row that was written in the range and is still there at its end.
  std::shared_ptr<arrow::RecordBatchReader> Changes(const ChangesOptions& options) const;

  // What Read() or Changes() would skip.
  Explanation Explain(const ReadOptions& options) const;
  Explanation Explain(const ChangesOptions& options) const;

  // The slices that Read() would read, by partition and file id.
  std::vector<SliceInfo> Files(const std::optional<std::string>& as_of = {}) const;

  // The active timeline, oldest first.
  std::vector<TimelineEntry> History() const;

  TableInfo Info() const;

 private:
  std::string path_;
  Runtime runtime_;
};

}  // namespace parka
