#pragma once

#include <vector>

#include "txn/conflict.h"
#include "write/changes.h"
#include "write/staging.h"
#include "write/task.h"

namespace parka {

struct PlannedTask {
  WriteTask task;
  GroupChanges changes;
};

struct WritePlan {
  std::vector<PlannedTask> tasks;
  Footprint footprint;
  RowCounts counts;
};

// Finds the keys, settles who wins, and gives every row a file group. It only reads.
WritePlan PlanWrite(const Snapshot& snapshot, const MergeRule& rule, const WriteSettings& settings,
                    Operation operation, const StagedRows& staged);

// The task's share of the staged rows, which must outlive it.
TaskData DataFor(const PlannedTask& planned, const TableSchema& schema, const StagedRows& staged);

}  // namespace parka
