#include "table/retention.h"

#include <map>
#include <set>

namespace parka {
namespace {

// The instants in the names of each group's files.
using GroupFiles = std::map<FileGroupId, std::set<std::string>>;

// When each slice that is gone began, and the write that ended it.
struct Gap {
  std::string from;
  std::string until;
};

GroupFiles IndexFiles(const std::vector<PartitionFiles>& listing) {
  GroupFiles groups;
  for (const PartitionFiles& partition : listing) {
    for (const DataFile& file : partition.files)
      groups[{partition.partition, file.file_id}].insert(file.instant);
  }
  return groups;
}

// The cleaner removes only slices that a later write has superseded, and that write names them.
// Going by the files, not by the cleaner's records, also gets savepoints and every policy right.
std::vector<Gap> FindGaps(const Timeline& timeline, GroupFiles files, const std::string& time) {
  std::vector<Gap> gaps;
  std::map<FileGroupId, std::string> newest_base;
  for (const Instant* write : timeline.Writes(/*with_archive=*/timeline.IsArchived(time))) {
    if (write->time <= time) continue;
    const CommitMetadata& commit = timeline.ReadCommit(*write);
    for (const WriteStat& stat : commit.stats) {
      if (stat.is_log) continue;
      if (!stat.previous_instant.empty() && !files[stat.group].contains(stat.previous_instant)) {
        gaps.push_back({stat.previous_instant, write->time});
      }
      newest_base[stat.group] = write->time;
    }
    for (const FileGroupId& group : commit.replaced) {
      if (files[group].empty()) gaps.push_back({newest_base[group], write->time});
    }
  }
  return gaps;
}

}  // namespace

std::optional<std::string> OldestReadableAfter(const Timeline& timeline,
                                               const std::vector<PartitionFiles>& listing,
                                               const std::string& time) {
  const std::vector<Gap> gaps = FindGaps(timeline, IndexFiles(listing), time);
  if (std::ranges::none_of(gaps, [&](const Gap& gap) { return gap.from <= time; }))
    return std::nullopt;
  return gaps.back().until;
}

}  // namespace parka
