#include "table/retention.h"

#include <map>
#include <set>

#include "base/fail.h"

namespace parka {

// The cleaner removes only slices that a later write has superseded, and that write names them.
Retention::Retention(const Timeline& timeline, const std::vector<PartitionFiles>& listing,
                     const Horizon& oldest) {
  std::map<FileGroupId, std::set<std::string>> present;
  for (const PartitionFiles& partition : listing) {
    for (const DataFile& file : partition.files)
      present[{partition.partition, file.file_id}].insert(file.instant);
  }
  const std::vector<const Instant*> active = timeline.Writes();
  std::map<FileGroupId, const Instant*> newest_base;
  for (const Instant* write :
       timeline.Writes(/*with_archive=*/!active.empty() && !oldest.Includes(*active[0]))) {
    if (oldest.Includes(*write)) continue;
    const CommitMetadata& commit = timeline.ReadCommit(*write);
    for (const WriteStat& stat : commit.stats) {
      if (stat.is_log) continue;
      if (!stat.previous_instant.empty() && !present[stat.group].contains(stat.previous_instant)) {
        gaps_.push_back({stat.group, timeline.FindWrite(stat.previous_instant), write});
      }
      // The compaction of a slice with only logs may not name it.
      const std::set<std::string>& instants = present[stat.group];
      if (stat.previous_instant.empty() && commit.operation == "COMPACT" &&
          instants.lower_bound(write->time) == instants.begin()) {
        gaps_.push_back({stat.group, nullptr, write});
      }
      newest_base[stat.group] = write;
    }
    for (const FileGroupId& group : commit.replaced) {
      if (present[group].empty()) gaps_.push_back({group, newest_base[group], write});
    }
  }
}

void Retention::Require(const Horizon& horizon, const FileGroupId* group) const {
  for (const Gap& gap : gaps_) {
    const bool was_current =
        (gap.from == nullptr || horizon.Includes(*gap.from)) && !horizon.Includes(*gap.until);
    if (was_current && (group == nullptr || *group == gap.group)) {
      Fail(ErrorKind::kBadInput,
           "files that this query needs have been cleaned; the oldest readable commit is {} "
           "(completed {})",
           gaps_.back().until->time, gaps_.back().until->completed);
    }
  }
}

}  // namespace parka
