#pragma once

#include <memory>

#include "table/table_root.h"
#include "txn/table_lock.h"

namespace parka {

// Undoes a pending write, and records that as a rollback instant. If the process dies on the way,
// RepairTable() carries on.
void RollBack(const TableRoot& table, const TableLock& lock, const Timeline& timeline,
              const Instant& write);

// Finishes interrupted rollbacks, rolls back the writes of dead writers, and removes the markers
// and heartbeats that those left. Returns the timeline as it is afterwards.
std::shared_ptr<const Timeline> RepairTable(const TableRoot& table, const TableLock& lock);

}  // namespace parka
