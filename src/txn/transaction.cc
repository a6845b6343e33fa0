#include "txn/transaction.h"

#include <algorithm>

#include "base/fail.h"
#include "storage/files.h"
#include "txn/markers.h"
#include "txn/rollback.h"

namespace parka {
namespace {

// Another program may take a slow writer for dead. Its rollback plan is the fence.
bool IsFenced(const Timeline& timeline, const std::string& time) {
  const Instant* write = timeline.Find(time);
  const auto targets_it = [&](const Instant& other) {
    return other.action == Action::kRollback && !other.IsCompleted() &&
           timeline.ReadRollbackPlan(other).target_time == time;
  };
  return write == nullptr || write->state != State::kInflight ||
         std::ranges::any_of(timeline.instants(), targets_it);
}

}  // namespace

void RefuseMetadataTable(const TableRoot& table) {
  const std::string property = "hoodie.table.metadata.partitions";
  if (!ValueOr(table.config.properties, property).empty() ||
      !ValueOr(table.config.properties, property + ".inflight").empty() ||
      table.store().Stat(table.MetaPath("metadata/.hoodie/hoodie.properties"))) {
    Fail(ErrorKind::kUnsupported,
         "{} has a metadata table, which Parka cannot keep current, so Java would miss the new "
         "rows; "
         "a Java write with hoodie.metadata.enable=false removes it",
         table.path);
  }
}

Transaction::Transaction(SnapshotPtr planned_on, Footprint footprint,
                         std::chrono::milliseconds lock_patience)
    : planned_on_(std::move(planned_on)),
      footprint_(std::move(footprint)),
      lock_patience_(lock_patience),
      action_(table().config.type == TableType::kMergeOnRead ? Action::kDeltaCommit
                                                             : Action::kCommit) {}

std::expected<Transaction, Conflict> Transaction::Begin(SnapshotPtr planned_on, Footprint footprint,
                                                        std::chrono::milliseconds lock_patience) {
  Transaction txn(std::move(planned_on), std::move(footprint), lock_patience);
  const TableRoot& table = txn.table();
  const TableLock lock(table, lock_patience);
  const auto timeline = RepairTable(table, lock);
  if (auto conflict = FindConflict(*txn.planned_on_, *timeline, txn.footprint_))
    return std::unexpected(*conflict);

  // The heartbeat comes first, so that the instant is never seen without one.
  txn.time_ = timeline->NextTime(*table.runtime.clock);
  txn.heartbeat_ = StartHeartbeat(table, txn.time_);
  for (const State state : {State::kRequested, State::kInflight}) {
    PutNew(table.store(), timeline->PathOf(InstantFileName(txn.time_, txn.action_, state)), "");
  }
  return txn;
}

std::expected<std::string, Conflict> Transaction::Commit(const CommitMetadata& commit) {
  const std::string content = EncodeCommitMetadata(commit);
  std::string completed;
  {
    const TableLock lock(table(), lock_patience_);
    const auto timeline = table().LoadTimeline();

    // A retry after a lost reply must find its first attempt, not conflict with it.
    if (const Instant* done = timeline->FindWrite(time_)) return done->completed;
    if (IsFenced(*timeline, time_)) {
      // Files written since that rollback listed them would otherwise stay for good.
      for (const WriteStat& stat : commit.stats)
        table().store().Delete(table().DataPath(stat.group.partition, stat.file_name));
      return std::unexpected(
          Conflict{"another writer took this write for dead and rolled it back"});
    }
    if (auto conflict = FindConflict(*planned_on_, *timeline, footprint_)) {
      RollBack(table(), lock, *timeline, *timeline->Find(time_));
      return std::unexpected(*conflict);
    }
    RefuseMetadataTable(table());

    // Publishing under the lock makes the order of completion times the order of visibility.
    completed = timeline->NextTime(*table().runtime.clock);
    PutNew(table().store(),
           timeline->PathOf(InstantFileName(time_, action_, State::kCompleted, completed)),
           content);
  }
  try {
    table().store().Delete(MarkerFolder(table(), time_));
  } catch (const Error& error) {
    // The commit stands, and the next write removes the markers.
    table().runtime.observer->Notice(error.what());
  }
  return completed;
}

void Transaction::Abort() {
  const TableLock lock(table(), lock_patience_);
  const auto timeline = table().LoadTimeline();
  if (!IsFenced(*timeline, time_)) RollBack(table(), lock, *timeline, *timeline->Find(time_));
}

}  // namespace parka
