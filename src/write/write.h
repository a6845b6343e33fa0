#pragma once

#include <expected>

#include "parka/results.h"
#include "table/snapshot.h"
#include "write/staging.h"

namespace parka {

// Throws Error(kUnsupported), naming the feature, for a table that Parka can read but whose
// invariants a write of ours would break.
void RequireWritable(const Snapshot& snapshot);

// One try at a write: plan, run the tasks, commit.
std::expected<WriteResult, Conflict> WriteStaged(const SnapshotPtr& snapshot, const MergeRule& rule,
                                                 const WriteSettings& settings, Operation operation,
                                                 const StagedRows& staged);

}  // namespace parka
