#pragma once

#include <chrono>
#include <expected>
#include <memory>
#include <string>

#include "txn/conflict.h"
#include "txn/table_lock.h"

namespace parka {

// Throws Error(kUnsupported) if the table has a metadata table, which a commit would leave stale.
void RefuseMetadataTable(const TableRoot& table);

// One write's instant, from requested to completed. If it is dropped while pending, its heartbeat
// stops and the next write rolls it back.
class Transaction {
 public:
  // First repairs what dead writers have left.
  static std::expected<Transaction, Conflict> Begin(SnapshotPtr planned_on, Footprint footprint,
                                                    std::chrono::milliseconds lock_patience);

  const std::string& time() const { return time_; }

  // Returns the completion time. It can be repeated after a failure, whose outcome is unknown.
  // After a conflict the write has been rolled back.
  std::expected<std::string, Conflict> Commit(const CommitMetadata& commit);

  // Only before Commit().
  void Abort();

 private:
  Transaction(SnapshotPtr planned_on, Footprint footprint, std::chrono::milliseconds lock_patience);

  const TableRoot& table() const { return planned_on_->table(); }

  SnapshotPtr planned_on_;
  Footprint footprint_;
  std::chrono::milliseconds lock_patience_;
  Action action_;
  std::string time_;
  std::unique_ptr<Lease> heartbeat_;
};

}  // namespace parka
