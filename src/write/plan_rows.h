#pragma once

#include "write/write_plan.h"

namespace parka {

// Finds the keys, settles who wins, and gives every row a file group. It only reads.
// The arguments must outlive the plan.
WritePlan PlanRows(const WriteContext& context, Operation operation, const StagedRows& staged);

}  // namespace parka
