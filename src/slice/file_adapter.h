#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/column_ids.h"
#include "table/merge_rule.h"
#include "table/snapshot.h"

namespace parka {

// Bridges the columns that a file or log block was written with and those of a snapshot: renames,
// widened types, added columns, and partition columns that only the path has.
class FileAdapter {
 public:
  // `time` is that of the write that made the file or block.
  FileAdapter(const Snapshot& snapshot, std::string partition, std::string_view time);

  // Empty if the column did not exist yet.
  std::optional<std::string> StoredName(const std::string& column) const;

  // The columns to read from the file, to get `wanted`.
  SchemaPtr StoredColumns(const arrow::Schema& wanted) const;

  BatchPtr Adapt(const BatchPtr& stored, const SchemaPtr& wanted) const;

 private:
  std::optional<std::string> ImpliedValue(const std::string& column) const;

  const Snapshot& snapshot_;
  std::string partition_;
  std::optional<ColumnIds> ids_;
};

// The columns that KeysOf() reads.
std::vector<std::string> KeyColumns(const TableConfig& config);
KeysPtr KeysOf(const TableConfig& config, const arrow::RecordBatch& stored_rows);

// `columns` followed by any others that it takes to merge rows.
SchemaPtr WithMergeColumns(const Snapshot& snapshot, const MergeRule& rule,
                           const arrow::Schema& columns);

}  // namespace parka
