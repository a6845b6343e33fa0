#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

namespace parka {

struct WriteResult;

// Options under Hudi's own names, such as hoodie.parquet.max.file.size.
using HudiOptions = std::map<std::string, std::string, std::less<>>;

enum class TableType : std::uint8_t { kCopyOnWrite, kMergeOnRead };

// Given two versions of the same keys, row for row, returns one merged row for each. The batches
// have the table's columns. It is called from any thread, and again if the write is retried.
using MergeFunction = std::function<std::shared_ptr<arrow::RecordBatch>(
    const std::shared_ptr<arrow::RecordBatch>& older,
    const std::shared_ptr<arrow::RecordBatch>& newer)>;

// The fields before `hudi` define the table on its first write. Later they may be left out, and
// must otherwise match. A column's name may be a dotted path into a struct.
struct WriteOptions {
  std::vector<std::string> key;
  std::vector<std::string> order_by;  // Without it, the later write wins.
  std::vector<std::string> partition_by;
  std::optional<TableType> type;           // Copy-on-write by default.
  std::optional<int> table_version;        // 9 by default.
  std::optional<std::string> avro_schema;  // JSON text. By default the input gives the columns.
  HudiOptions hudi;

  bool bulk = false;                 // For an insert: only new files, and no topping up.
  std::vector<std::string> sort_by;  // Orders the new rows of each partition.
  bool drop_duplicates = false;      // For an insert: skips the keys that the table has.
  bool dry_run = false;              // Only counts the rows. The result has no instant.

  // For an upsert, takes the place of the table's merge rule. It first combines the input's rows
  // of a key, in order, and then the stored row with the outcome. Deletes go by the table's rule.
  MergeFunction merge;

  // If set, bad rows do not fail the write, but come here before it commits, with the columns
  // file, place, reason and row. A later call, for a retry, replaces the earlier one.
  std::function<void(arrow::RecordBatchReader&)> on_rejects;

  // Called once the commit is durable. What it throws becomes a notice.
  std::function<void(const WriteResult&)> on_commit;
};

struct Assignment {
  std::string column;
  std::string expression;  // SQL, on the row as it was.
};

struct ColumnChange {
  enum class Kind : std::uint8_t { kAdd, kDrop, kRename, kWiden };

  Kind kind = Kind::kAdd;
  std::string column;    // A name, or a dotted path.
  std::string argument;  // The type, such as decimal(12, 2), or the new name.
};

// What every kind of query can ask for.
struct Selection {
  std::vector<std::string> columns;  // All, if empty.
  bool meta_columns = false;         // Puts Hudi's five meta columns first.
  std::string where;                 // An SQL condition, on any of the columns.
  bool skips_data = true;            // Lets `where` prune. The rows are the same either way.
};

// A time is 17 digits as in WriteResult, 14 digits, or an ISO 8601 date with an optional time and
// offset. Without an offset it is in the zone of the table's timeline.
struct ReadOptions {
  Selection select;
  std::optional<std::string> as_of;  // Compared with each write's `instant`.
  bool read_optimized = false;       // Base files only, without the changes in logs.
};

struct ChangesOptions {
  Selection select;
  std::string since = "earliest";    // Exclusive. Compared with each write's `completed`.
  std::optional<std::string> until;  // Inclusive.

  // Gives every insert, update and delete, in order of completion, as the columns op (i, u or d),
  // ts_ms (the write's instant), before and after. The selected columns are the fields of the last
  // two, and `where` applies to the four.
  bool cdc = false;
};

}  // namespace parka
