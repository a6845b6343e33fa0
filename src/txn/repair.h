#pragma once

#include <memory>

#include "txn/table_lock.h"

namespace parka {

// Finishes interrupted rollbacks and restores, rolls back the writes of dead writers, and removes
// the markers and heartbeats that those left. Returns the timeline as it is afterwards.
std::shared_ptr<const Timeline> RepairTable(const TableRoot& table, const TableLock& lock);

}  // namespace parka
