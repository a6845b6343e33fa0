#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "merge/fold.h"
#include "schema/table_schema.h"
#include "table/table_config.h"

namespace parka {

// Which of the winner's values are taken from the row that it beat.
enum class Fill : std::uint8_t { kNothing, kDefaults, kUnavailable };

// How a table picks between two rows with the same key.
struct MergeRule {
  // The columns that VersionsOf() reads, where the rows have them.
  std::vector<std::string> Columns() const;

  // Whether a winner's value gives way to that of the row it beat.
  bool LeavesOpen(const ColumnView& column, std::int64_t row, const TableSchema& schema,
                  const std::string& name) const;

  std::vector<std::string> ordering_fields;  // Without any, the later row wins.
  std::string delete_field;                  // A row with `delete_marker` here is a delete.
  std::string delete_marker;
  Fill fill = Fill::kNothing;
  std::string unavailable_marker;
  bool stamps_with_later = false;  // A merged row has the later write's commit time, whoever won.
};

// Throws Error(kUnsupported), naming it, for a payload class or merger that is Java code of its
// own.
MergeRule ResolveMergeRule(const TableConfig& config);

// Which rows are deletes. It may be empty if none is.
std::vector<bool> DeleteFlags(const MergeRule& rule, const arrow::RecordBatch& rows);

Versions VersionsOf(const MergeRule& rule, KeysPtr keys, const arrow::RecordBatch& rows);

}  // namespace parka
