#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "schema/table_schema.h"
#include "table/merge_rule.h"
#include "table/table_root.h"
#include "write/settings.h"
#include "write/source.h"

namespace parka {

// The whole input of a write: checked, keyed, and grouped by partition.
struct StagedRows {
  std::vector<BatchPtr> batches;  // Keyed rows. A delete keeps only the versions.
  std::vector<Versions> versions;
  std::map<std::string, RowRuns> by_partition;
  RowRuns in_any_partition;  // Deletes that lack the partition columns.
  std::int64_t rows = 0;
};

// Throws Error(kBadInput) for the first bad row. It touches no file of the table.
StagedRows StageRows(const TableRoot& table, const TableSchema& schema, const MergeRule& rule,
                     Operation operation, std::span<const std::shared_ptr<const Source>> sources);

}  // namespace parka
