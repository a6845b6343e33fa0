#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "write/staging.h"
#include "write/verdict.h"

namespace parka {

// What a write does to one file group.
struct GroupChanges {
  bool empty() const { return rows.empty() && deletes.empty(); }

  FileSlice slice;
  Pile rows;                       // They begin as keyed rows do.
  std::int64_t inserts = 0;        // Of `rows`; the others are updates.
  Pile deletes;                    // See AddDeletes().
  Pile positions;                  // As in TaskData.
  bool has_blind_deletes = false;  // Some have no ordering value.
  bool needs_rewrite = false;      // A log would not do, even on merge-on-read.
  bool was_matched = false;        // It has one of the keys, whoever won.
};

// For each of a share's groups.
using Matches = std::vector<std::vector<KeyMatch>>;

class Incoming;

// Staged rows, and all the file groups in which their keys may be.
struct Share {
  Destination destination;
  Pile rows;
  std::vector<GroupChanges*> groups;
  const std::set<std::string>* named_partitions = nullptr;  // By any row of the write.
  Pile key_hashes;                                          // Of `rows`, or else empty.

  // If set, others have searched the groups, and this gives what they found of some rows.
  std::function<Matches(const Incoming&)> found;

  // Set by RouteRows().
  std::map<std::string, Pile> new_rows;  // By partition.
  RowCounts counts;
  bool missed_a_key = false;
};

// Finds the keys, settles who wins, and adds the changes to the groups. It works on as many keys
// at a time as fit in memory.
void RouteRows(const WriteContext& context, Operation operation, bool has_deletes, Share& share);

// If not, every row is new, whatever it holds.
bool NeedsRouting(const WriteContext& context, Operation operation, bool has_deletes,
                  const Share& share);

// The first half of RouteRows(). The rows need only their keys and the merge rule's columns.
Matches SearchGroups(const WriteContext& context, Operation operation, const Share& share,
                     const Incoming& incoming);

// Adds the deletes as rows of a key and the ordering value of the row that it removes, or null.
void AddDeletes(const Scratch& scratch, std::span<const Versions> versions,
                std::span<const Verdict::Delete> deletes, GroupChanges& group);

}  // namespace parka
