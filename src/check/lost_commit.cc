#include "check/lost_commit.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>

#include "storage/files.h"
#include "storage/location.h"
#include "txn/markers.h"
#include "txn/rollback.h"

namespace parka {
namespace {

bool HasWritten(const Look& look, const Instant& write, const std::string& partition,
                const DataFile& file) {
  if (!file.is_log() || !look.table.config.format.logs_named_by_slice)
    return file.instant == write.time;
  if (write.action != Action::kDeltaCommit || file.instant > write.time) return false;
  const FileRecord* record = look.history.Find({partition, file.file_id}, file.name);
  return (record == nullptr || record->file.size < file.size) &&
         HasBlockOf(look.table, partition, file, write.time);
}

// An index that was built later has no commit that goes with the write, but lists its files.
bool ShowsItsCommit(const Look& look, const Instant& pending) {
  const Instant* twin = look.metadata ? look.metadata->timeline().Find(pending.time) : nullptr;
  if (twin != nullptr && twin->IsCompleted()) return true;
  for (const auto& [partition, files] : look.folders) {
    for (const auto& [name, stored] : files) {
      const std::optional<DataFileView> file = ViewDataFileName(name);
      if (file && (!look.indexed || look.IsIndexed(partition, name)) &&
          HasWritten(look, pending, partition, file->ToFile(name, stored.size)))
        return true;
    }
  }
  return false;
}

bool HaveItsGroupsChanged(const Look& look, const Instant& clustering) {
  std::set<FileGroupId> made;
  for (const auto& [partition, files] : look.folders) {
    for (const std::string& name : std::views::keys(files)) {
      const std::optional<DataFile> file = ParseDataFileName(name);
      if (file && file->instant == clustering.time) made.insert({partition, file->file_id});
    }
  }
  const auto is_made = [&](const FileGroupId& group) { return made.contains(group); };
  const auto changes_one = [&](const Instant* write) {
    if (std::ranges::contains(look.history.failures, write->time, &History::Failure::time))
      return false;
    const CommitMetadata& commit = look.timeline->ReadCommit(*write);
    return std::ranges::any_of(commit.stats, is_made, &WriteStat::group) ||
           std::ranges::any_of(commit.replaced, is_made);
  };
  return std::ranges::any_of(look.timeline->WritesCompletedAfter(clustering.time), changes_one);
}

bool CanRunAgain(const Look& look, const Instant& service, const ServicePlan& plan) {
  const auto is_there = [&](const PlannedSlice& slice) {
    const auto has = [&](const std::string& name) {
      return name.empty() || FindFile(look.folders, slice.group.partition, name) != nullptr;
    };
    return has(slice.base_file) && std::ranges::all_of(slice.log_files, has);
  };
  const bool makes_groups = CompletedAction(service.action) == Action::kReplaceCommit;
  return !(makes_groups && HaveItsGroupsChanged(look, service)) &&
         std::ranges::all_of(
             plan.groups | std::views::transform(&ServicePlan::Group::slices) | std::views::join,
             is_there);
}

}  // namespace

bool HasLostItsCommitFile(const Look& look, const Instant& pending, const ServicePlan& plan) {
  Store& store = look.table.store();
  // Markers come before files, and go only after the commit.
  if (!pending.IsWrite() || (!plan.groups.empty() && CanRunAgain(look, pending, plan)) ||
      store.Stat(MarkerFolder(look.table, pending.time)))
    return false;
  // A rollback passes through this state, with the lock held.
  const bool is_locked =
      !IsInBucket(look.table.path) && store.Stat(look.table.MetaPath(kFileSystemLockFile));
  return !is_locked && ShowsItsCommit(look, pending) &&
         store.Stat(look.timeline->PathOf(pending.file_name));
}

}  // namespace parka
