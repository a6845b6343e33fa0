#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <string>

#include "txn/conflict.h"
#include "txn/table_lock.h"

namespace parka {

// Throws Error(kUnsupported) if the table has a metadata table, which a commit would leave stale.
void RefuseMetadataTable(const TableRoot& table);

// One instant that writes files, from requested to completed. If it is dropped while pending, its
// heartbeat stops and the next write repairs what it left.
class Transaction {
 public:
  // For a write. First repairs what dead writers have left.
  static std::expected<Transaction, Conflict> Begin(SnapshotPtr planned_on, Action action,
                                                    Footprint footprint, Locking locking);

  // For a service, whose plan is on the timeline and has no live owner.
  static Transaction Resume(SnapshotPtr planned_on, const TableLock& lock, const Instant& planned,
                            Footprint footprint, Locking locking);

  const Instant& instant() const { return instant_; }
  const std::string& time() const { return instant_.time; }

  // Runs `write`, which makes the files, and commits what it returns. Gives the completion time.
  // After a conflict, or a failure before the commit, the instant has been rolled back. After a
  // later failure, whose outcome is unknown, nothing is deleted.
  std::expected<std::string, Conflict> Run(const std::function<CommitMetadata()>& write);

 private:
  Transaction(SnapshotPtr planned_on, Action action, Footprint footprint, Locking locking);

  const TableRoot& table() const { return planned_on_->table(); }
  std::expected<std::string, Conflict> Commit(const CommitMetadata& commit);
  bool IsFenced(const Timeline& timeline) const;
  void GiveUp(const TableLock& lock, const Timeline& timeline) const;
  void CancelClustering(const TableLock& lock, std::shared_ptr<const Timeline>& timeline) const;

  SnapshotPtr planned_on_;
  Footprint footprint_;
  Locking locking_;
  Instant instant_;
  std::unique_ptr<Lease> heartbeat_;
};

}  // namespace parka
