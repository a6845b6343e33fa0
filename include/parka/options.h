#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace parka {

// Options under Hudi's own names, such as hoodie.parquet.max.file.size.
using HudiOptions = std::map<std::string, std::string, std::less<>>;

enum class TableType : std::uint8_t { kCopyOnWrite, kMergeOnRead };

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
