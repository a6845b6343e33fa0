#include "txn/conflict.h"

#include <format>

#include <arrow/type.h>

namespace parka {
namespace {

std::optional<std::string> FindOverlap(const std::vector<FileGroupId>& groups,
                                       const Footprint& footprint) {
  for (const FileGroupId& group : groups) {
    if (footprint.groups.contains(group))
      return std::format("touches the same file group, {}", group.file_id);
  }
  return std::nullopt;
}

std::optional<std::string> CompareCommit(const Snapshot& planned_on, const CommitMetadata& commit,
                                         const Footprint& footprint) {
  std::vector<FileGroupId> groups = commit.replaced;
  for (const WriteStat& stat : commit.stats) {
    groups.push_back(stat.group);
    const bool may_add_keys = commit.ChangesRows() && stat.inserts > 0;
    if (may_add_keys &&
        (footprint.missed_everywhere || footprint.missed_in.contains(stat.group.partition))) {
      return "added keys that this write may have too";
    }
  }
  const std::string schema = ValueOr(commit.extra, kSchemaKey);
  if (commit.ChangesRows() && schema.starts_with('{') && planned_on.schema() &&
      !TableSchema::FromAvro(schema).user->Equals(*planned_on.schema()->user)) {
    return "changed the schema";
  }
  return FindOverlap(groups, footprint);
}

std::optional<std::string> Compare(const Snapshot& planned_on, const Timeline& now,
                                   const Instant& other, const Footprint& footprint) {
  const Instant* known = planned_on.timeline().Find(other.time);
  if (other.IsCompleted()) {
    if (known != nullptr && known->IsCompleted()) return std::nullopt;
    return CompareCommit(planned_on, now.ReadCommit(other), footprint);
  }
  // Of two pending writes, the second to complete does the checking. A service checks nothing.
  const bool is_service = other.action != Action::kCommit && other.action != Action::kDeltaCommit;
  return is_service && known == nullptr ? FindOverlap(now.ReadServicePlan(other), footprint)
                                        : std::nullopt;
}

}  // namespace

std::optional<Conflict> FindConflict(const Snapshot& planned_on, const Timeline& now,
                                     const Footprint& footprint) {
  // Once the snapshot's last write has left the timeline, those after it may have too.
  const std::vector<const Instant*> seen = planned_on.timeline().Writes();
  if (!seen.empty() && now.Find(seen.back()->time) == nullptr) {
    return Conflict{std::format("commit {} has been undone or archived since this write began",
                                seen.back()->time)};
  }
  for (const Instant& other : now.instants()) {
    if (!other.IsWrite()) continue;
    if (const auto reason = Compare(planned_on, now, other, footprint)) {
      return Conflict{
          std::format("the concurrent {} {} {}", ActionName(other.action), other.time, *reason)};
    }
  }
  return std::nullopt;
}

}  // namespace parka
