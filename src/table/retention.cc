#include "table/retention.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/fail.h"
#include "timeline/clean_documents.h"

namespace parka {
namespace {

// The times in the names of one group's files.
struct Remains {
  std::set<std::string> bases;
  std::set<std::string> logs;
};

using TimeByGroup = std::map<FileGroupId, std::string>;

// Without the files of unfinished writes, which outlive the slices that they were made from.
std::map<FileGroupId, Remains> CommittedFiles(const Timeline& timeline,
                                              const std::vector<PartitionFiles>& listing) {
  std::map<FileGroupId, Remains> groups;
  for (const PartitionFiles& partition : listing) {
    for (const DataFile& file : partition.files) {
      if (!timeline.IsArchived(file.instant) && timeline.FindWrite(file.instant) == nullptr)
        continue;
      Remains& remains = groups[{partition.partition, file.file_id}];
      (file.is_log() ? remains.logs : remains.bases).insert(file.instant);
    }
  }
  return groups;
}

// A log may be named after a base file that is gone.
bool HasSliceFrom(const Timeline& timeline, const FileGroupId& group, const Remains& remains,
                  const std::string& time) {
  if (remains.bases.contains(time)) return true;
  if (!remains.logs.contains(time)) return false;
  const Instant* write = timeline.FindWrite(time);
  return write == nullptr ||
         std::ranges::none_of(timeline.ReadCommit(*write).stats, [&](const WriteStat& stat) {
           return !stat.is_log && stat.group == group;
         });
}

// A replacecommit does not name the files that it retires, and a savepoint or a clean in progress
// may have left an older slice than the last. These writes, or that clean's plan, tell of the last.
TimeByGroup LastBases(const Timeline& timeline, const std::vector<const Instant*>& writes) {
  TimeByGroup last;
  const auto note = [&](const FileGroupId& group, const std::string& time) {
    last[group] = std::max(last[group], time);
  };
  for (const Instant* write : writes) {
    for (const WriteStat& stat : timeline.ReadCommit(*write).stats) {
      if (!stat.is_log) note(stat.group, write->time);
    }
  }
  for (const Instant& clean : timeline.instants()) {
    if (clean.action != Action::kClean || clean.IsCompleted()) continue;
    for (const auto& [partition, names] :
         timeline.ParseFile(clean, State::kRequested, ParseCleanPlan).files) {
      for (const std::string& name : names) {
        if (const auto file = ParseDataFileName(name); file && !file->is_log())
          note({partition, file->file_id}, file->instant);
      }
    }
  }
  return last;
}

bool HasLastSlice(const Timeline& timeline, const FileGroupId& group, const Remains& remains,
                  const std::string& last_base) {
  if (!remains.bases.empty()) return *remains.bases.rbegin() >= last_base;
  return last_base.empty() && !remains.logs.empty() &&
         HasSliceFrom(timeline, group, remains, *remains.logs.begin());
}

std::vector<const Instant*> ActiveOrLaterWrites(const Timeline& timeline, const Horizon& oldest) {
  std::vector<const Instant*> writes = timeline.Writes();
  if (!writes.empty() && !oldest.Includes(*writes[0])) {
    writes = timeline.Writes(/*with_archive=*/true);
    std::erase_if(writes, [&](const Instant* write) {
      return oldest.Includes(*write) && timeline.IsArchived(write->time);
    });
  }
  return writes;
}

}  // namespace

// The cleaner removes only slices that a later write has superseded, and that write names them.
Retention::Retention(const Timeline& timeline, const std::vector<PartitionFiles>& listing,
                     const Horizon& oldest) {
  std::map<FileGroupId, Remains> present = CommittedFiles(timeline, listing);
  const std::vector<const Instant*> writes = ActiveOrLaterWrites(timeline, oldest);
  std::optional<TimeByGroup> last_bases;
  for (const Instant* write : writes) {
    if (oldest.Includes(*write)) continue;
    const CommitMetadata& commit = timeline.ReadCommit(*write);
    for (const WriteStat& stat : commit.stats) {
      if (stat.is_log) continue;
      const Remains& remains = present[stat.group];
      if (!stat.previous_instant.empty() &&
          !HasSliceFrom(timeline, stat.group, remains, stat.previous_instant)) {
        gaps_.push_back({stat.group, timeline.FindWrite(stat.previous_instant), write});
      }
      // The compaction of a slice with only logs may not name it.
      const auto has_earlier = [&](const std::set<std::string>& times) {
        return !times.empty() && *times.begin() < write->time;
      };
      if (stat.previous_instant.empty() && commit.operation == "COMPACT" &&
          !has_earlier(remains.bases) && !has_earlier(remains.logs)) {
        gaps_.push_back({stat.group, nullptr, write});
      }
    }
    for (const FileGroupId& group : commit.replaced) {
      if (!last_bases) last_bases = LastBases(timeline, writes);
      const std::string& last = (*last_bases)[group];
      if (!HasLastSlice(timeline, group, present[group], last))
        gaps_.push_back({group, last.empty() ? nullptr : timeline.FindWrite(last), write});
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
