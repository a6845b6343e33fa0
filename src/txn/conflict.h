#pragma once

#include <optional>
#include <set>
#include <string>

#include "parka/results.h"
#include "table/snapshot.h"

namespace parka {

// What a write's decisions rest on. If others have changed none of it, the write has the same
// effect as if it had run after them.
struct Footprint {
  std::set<FileGroupId> groups;  // Those it writes, and those in which it found a key.

  // Where it looked for a key and found none, so that another writer's new key may be that one.
  std::set<std::string> missed_in;
  bool missed_everywhere = false;
};

// Compares the timeline as it is now with the snapshot that the write was planned on.
std::optional<Conflict> FindConflict(const Snapshot& planned_on, const Timeline& now,
                                     const Footprint& footprint);

}  // namespace parka
