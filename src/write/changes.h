#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "index/locate.h"
#include "parka/results.h"
#include "write/settings.h"

namespace parka {

// What a write does to one file group.
struct GroupChanges {
  struct Delete {
    RowRef key;
    std::optional<std::int64_t> stored_ordering;
  };

  bool empty() const { return rows.rows() == 0 && deletes.empty(); }

  RowRuns rows;
  std::int64_t inserts = 0;  // Of `rows`; the others are updates.
  std::vector<Delete> deletes;
  bool needs_rewrite = false;  // A log would not do, even on merge-on-read.
  bool was_matched = false;    // It has one of the keys, whoever won.
};

struct PartitionChanges {
  std::vector<GroupChanges> groups;  // One for each slice.
  RowRuns new_rows;                  // Still without a group.
  RowCounts counts;
  bool missed_a_key = false;
};

// Settles each key of an upsert or delete. Rows that lose go nowhere, so a log holds only winners.
// `matches` has the result of LocateKeys() for each slice of the partition.
PartitionChanges SettleKeys(const Fold& incoming, std::span<const std::vector<KeyMatch>> matches);

// An insert checks no keys, except that one which a log has deleted returns to that group: Java's
// indexes still find it there, and would make two rows of it if it were elsewhere too.
PartitionChanges SettleInserts(std::span<const Versions> versions, const RowRuns& rows,
                               const Fold* incoming,
                               std::span<const std::vector<KeyMatch>> deleted);

}  // namespace parka
