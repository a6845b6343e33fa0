#include "check/timeline_check.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <optional>
#include <ranges>
#include <set>

#include "check/advice.h"
#include "check/liveness.h"
#include "check/lost_commit.h"
#include "storage/files.h"
#include "storage/local_lease.h"
#include "storage/location.h"
#include "timeline/clean_documents.h"
#include "txn/instants.h"
#include "txn/markers.h"

namespace parka {
namespace {

constexpr const char* kFromBackup = "Put the file back from a backup.";

// Rolling back any other commit would take the ground from under later ones.
bool CanDrop(const Look& look, const std::string& time) {
  const std::vector<const Instant*> writes = look.timeline->Writes();
  const auto is_intact = [&](const auto& entry) {
    const auto base = std::ranges::find_last_if(
        entry.second, [](const FileRecord& record) { return !record.file.is_log(); });
    return base.empty() ||
           FindFile(look.folders, entry.first.partition, base.front().file.name) != nullptr;
  };
  return !writes.empty() && writes[0]->time < time && writes.back()->time <= time &&
         std::ranges::all_of(look.history.groups, is_intact);
}

Fault Unreadable(std::string where, std::string problem) {
  return {.kind = kDamagedTimeline,
          .where = std::move(where),
          .problem = std::move(problem),
          .remedy = kFromBackup};
}

Fault UnreadablePlan(const Look& look, const Instant& instant, std::string problem) {
  Fault fault = Unreadable(instant.time, std::move(problem));
  // Later logs of version 6 are named after a compaction's plan.
  const bool has_done_nothing =
      instant.state == State::kRequested &&
      (instant.action != Action::kCompaction || !look.table.config.format.logs_named_by_slice);
  if (instant.action != Action::kClean && !has_done_nothing) return fault;
  fault.remedy = "Delete the plan, on which no row depends.";
  if (look.table.is_remote()) return fault;
  fault.command = "rm";
  for (const std::string& name : InstantFilesByTime(look.table)[instant.time])
    fault.command += " " + ShellWord(look.timeline->PathOf(name));
  return fault;
}

std::int64_t LastChangeIn(Store& store, const std::string& folder) {
  std::int64_t last = 0;
  for (const FileInfo& entry : store.List(folder)) {
    last = std::max(last, entry.is_folder ? LastChangeIn(store, JoinPath(folder, entry.name))
                                          : entry.modified_ms);
  }
  return last;
}

std::int64_t IdleMs(const Look& look, const Instant& pending, bool is_plan) {
  // The zone of a local timeline is not recorded.
  constexpr std::int64_t kWidestZonesMs = std::int64_t{26} * 3'600'000;
  const Zone zone = look.timeline->layout().zone;
  std::int64_t begun_ms = pending.file_modified_ms;
  // Copying a table renews the times of its files. A plan may be taken up long after its instant.
  if (!is_plan)
    begun_ms = std::min(begun_ms,
                        EpochMsOf(pending.time, zone) + (zone == Zone::kUtc ? 0 : kWidestZonesMs));
  return look.now_ms - std::max(begun_ms, LastChangeIn(look.table.store(),
                                                       MarkerFolder(look.table, pending.time)));
}

std::optional<Fault> JudgePending(const Look& look, const Instant& pending,
                                  const CheckOptions& options) {
  const Timeline& timeline = *look.timeline;
  const ServicePlan plan = timeline.ReadServicePlan(pending);
  const bool is_plan = !plan.groups.empty();
  if (pending.action == Action::kClean)
    timeline.ParseFile(pending, State::kRequested, ParseCleanPlan);
  const Pulse pulse = ReadPulse(look.table, pending.time);
  if (pulse == Pulse::kBeating) return std::nullopt;
  const std::string_view action = ActionName(pending.action);
  if (pulse == Pulse::kNone && HasLostItsCommitFile(look, pending, plan)) {
    Fault fault = Unreadable(
        pending.time,
        std::format("this {} seems to have completed, but the file that says so is "
                    "gone{}",
                    action,
                    pending.action == Action::kCompaction ? ", and so are files that it merged"
                                                          : "; the next write would roll it back"));
    if (!is_plan && CanDrop(look, pending.time)) fault.cure = Cure::kDropCommit;
    return fault;
  }
  if (pulse == Pulse::kNone &&
      std::chrono::milliseconds(IdleMs(look, pending, is_plan)) <= options.stuck_after)
    return std::nullopt;

  Fault fault{kStuckInstant, Severity::kWarning, pending.time,
              std::format("this {} is {}, and {}", action, StateName(pending.state),
                          pulse == Pulse::kStopped
                              ? "its writer has died"
                              : "has shown no sign of life for over " +
                                    DescribeDuration(1000 * options.stuck_after.count())),
              is_plan ? Cure::kRunPlan : Cure::kFinish};
  if (pending.action == Action::kIndexing) {
    fault.cure = Cure::kNone;
    fault.remedy = "Run Java's indexer again for this instant.";
  } else if (pending.action == Action::kLogCompaction) {
    fault.cure = Cure::kNone;
    fault.remedy = "Only Java can run it. Cancelling it loses no row.";
    fault.command = CommandOn("rollback", look.table.path, pending.time);
  } else if (pending.action == Action::kSavepoint) {
    fault.cure = Cure::kNone;
    fault.remedy = "Remove it, since it keeps nothing.";
    fault.command = CommandOn("savepoint", look.table.path, "--delete " + pending.time);
  }
  return fault;
}

// Parka's own lock lapses with its owner, and so does any in a bucket.
std::optional<Fault> JudgeLock(const Look& look, const CheckOptions& options) {
  const std::string path = look.table.MetaPath(kFileSystemLockFile);
  const std::optional<FileInfo> file =
      look.table.is_remote() ? std::nullopt : look.table.store().Stat(path);
  if (!file || std::chrono::milliseconds(look.now_ms - file->modified_ms) <= options.stuck_after ||
      PeekLocalLease(path) != LeaseState::kForeign)
    return std::nullopt;
  return Fault{.kind = kStuckLock,
               .where = std::format(".hoodie/{}", kFileSystemLockFile),
               .problem = "another program has held the table's lock for over " +
                          DescribeDuration(1000 * options.stuck_after.count()) +
                          ", and no write can commit",
               .remedy = "If no Java writer is running, delete the file.",
               .command = "rm " + ShellWord(path)};
}

void CheckSavepoint(const Look& look, const Instant& savepoint, Faults& faults) {
  for (const auto& [partition, names] :
       look.timeline->ParseFile(savepoint, State::kCompleted, ParseSavepoint)) {
    for (const std::string& path : names) {
      const std::string name(FileName(path));
      if (FindFile(look.folders, partition, name) != nullptr) continue;
      faults.push_back(
          {.kind = kBrokenSavepoint,
           .severity = Severity::kWarning,
           .where = savepoint.time,
           .problem =
               std::format("{} is missing, so the table cannot be restored to this savepoint",
                           JoinPath(partition, name)),
           .remedy = std::string(kFromBackup) + " Failing that, remove the savepoint.",
           .command = CommandOn("savepoint", look.table.path, "--delete " + savepoint.time)});
      return;
    }
  }
}

}  // namespace

Faults CheckTimeline(const Look& look, const CheckOptions& options) {
  Faults faults;
  if (!look.failure.empty()) faults.push_back(Unreadable("timeline", look.failure));
  for (const auto& [time, message] : look.history.failures) {
    Fault& fault = faults.emplace_back(Unreadable(time.empty() ? "archive" : time, message));
    if (!time.empty() && look.history.failures.size() == 1 && CanDrop(look, time))
      fault.cure = Cure::kDropCommit;
  }
  if (!look.failure.empty()) return faults;

  const std::set<std::string> being_undone = TimesBeingUndone(*look.timeline);
  for (const Instant& instant : look.timeline->instants()) {
    try {
      if (instant.IsCompleted() && instant.action == Action::kSavepoint)
        CheckSavepoint(look, instant, faults);
      if (instant.IsCompleted() || being_undone.contains(instant.time)) continue;
      if (std::optional<Fault> fault = JudgePending(look, instant, options))
        faults.push_back(*std::move(fault));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kCorrupt) throw;
      faults.push_back(UnreadablePlan(look, instant, error.what()));
    }
  }
  if (std::optional<Fault> fault = JudgeLock(look, options)) faults.push_back(*std::move(fault));
  return faults;
}

}  // namespace parka
