#include "txn/rollback.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "storage/files.h"
#include "table/listing.h"
#include "txn/markers.h"

namespace parka {
namespace {

bool IsPlainWrite(Action action) {
  return action == Action::kCommit || action == Action::kDeltaCommit ||
         action == Action::kReplaceCommit;
}

RollbackPlan PlanRollback(const TableRoot& table, const Instant& write) {
  RollbackPlan plan{.target_time = write.time, .target_action = write.action};
  if (write.state == State::kRequested) return plan;  // Data files come after the inflight file.
  if (auto marked = ReadMarkers(table, write.time)) {
    plan.files = *std::move(marked);
    return plan;
  }
  for (const PartitionFiles& partition : ListTable(table)) {
    for (const DataFile& file : partition.files) {
      if (file.instant == write.time) plan.files[partition.partition].push_back(file.name);
    }
  }
  return plan;
}

// Markers and plans are only text, and must not lead to anything but the failed write's own files.
bool BelongsToTarget(const RollbackPlan& plan, const std::string& partition,
                     const std::string& name) {
  return name.contains("_" + plan.target_time + ".") &&
         !std::ranges::contains(Split(partition, '/'), "..");
}

// Each step can be repeated. The target leaves the timeline only after its files, which would
// otherwise count as committed once older instants are archived.
void Execute(const TableRoot& table, const Timeline& timeline, const std::string& time,
             const RollbackPlan& plan) {
  Store& store = table.store();
  PutIfAbsent(store, timeline.PathOf(InstantFileName(time, Action::kRollback, State::kInflight)),
              "");
  for (const auto& [partition, names] : plan.files) {
    for (const std::string& name : names) {
      if (BelongsToTarget(plan, partition, name)) store.Delete(table.DataPath(partition, name));
    }
  }
  for (const State state : {State::kInflight, State::kRequested}) {
    store.Delete(timeline.PathOf(InstantFileName(plan.target_time, plan.target_action, state)));
  }
  const std::string completed = timeline.NextTime(*table.runtime.clock, time);
  PutNew(store,
         timeline.PathOf(InstantFileName(time, Action::kRollback, State::kCompleted, completed)),
         EncodeRollbackResult(plan, table.path, time));
  store.Delete(MarkerFolder(table, plan.target_time));
  table.runtime.observer->Notice(
      std::format("rolled back the unfinished write {}", plan.target_time));
}

// Returns false if there was nothing to repair.
bool RepairOne(const TableRoot& table, const TableLock& lock, const Timeline& timeline) {
  std::vector<std::string> being_rolled_back;
  for (const Instant& instant : timeline.instants()) {
    if (instant.action != Action::kRollback || instant.IsCompleted()) continue;
    const RollbackPlan plan = timeline.ReadRollbackPlan(instant);
    being_rolled_back.push_back(plan.target_time);
    // Undoing a completed commit or a table service is left to whoever began it.
    if (!IsPlainWrite(plan.target_action) || timeline.FindWrite(plan.target_time) != nullptr)
      continue;
    if (IsWriterAlive(table, instant.time)) continue;
    Execute(table, timeline, instant.time, plan);
    return true;
  }
  for (const Instant& instant : timeline.instants()) {
    if (instant.IsCompleted() || !IsPlainWrite(instant.action)) continue;
    if (std::ranges::contains(being_rolled_back, instant.time) ||
        IsWriterAlive(table, instant.time))
      continue;
    // A pending replacecommit may be a clustering plan, which waits for whoever runs it.
    if (instant.action == Action::kReplaceCommit && !timeline.ReadServicePlan(instant).empty())
      continue;
    RollBack(table, lock, timeline, instant);
    return true;
  }
  return false;
}

void RemoveLeftovers(const TableRoot& table, const Timeline& timeline) {
  for (const std::string& folder : {MarkerFolder(table, ""), HeartbeatPath(table, "")}) {
    for (const FileInfo& entry : table.store().List(folder)) {
      const Instant* instant = timeline.Find(entry.name);
      const bool is_pending = instant != nullptr && !instant->IsCompleted();
      if (!IsDigits(entry.name) || is_pending || IsWriterAlive(table, entry.name)) continue;
      table.store().Delete(JoinPath(folder, entry.name));
    }
  }
}

}  // namespace

void RollBack(const TableRoot& table, const TableLock& /*lock*/, const Timeline& timeline,
              const Instant& write) {
  const RollbackPlan plan = PlanRollback(table, write);
  const std::string time = timeline.NextTime(*table.runtime.clock);
  PutNew(table.store(),
         timeline.PathOf(InstantFileName(time, Action::kRollback, State::kRequested)),
         EncodeRollbackPlan(plan, table.path));
  Execute(table, timeline, time, plan);
}

std::shared_ptr<const Timeline> RepairTable(const TableRoot& table, const TableLock& lock) {
  std::shared_ptr<const Timeline> timeline = table.LoadTimeline();
  while (RepairOne(table, lock, *timeline)) timeline = table.LoadTimeline();
  RemoveLeftovers(table, *timeline);
  return timeline;
}

}  // namespace parka
