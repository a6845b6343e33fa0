#pragma once

#include <span>
#include <string>
#include <vector>

#include "write/write_plan.h"

namespace parka {

// The writes that take no input rows. They only read, and `context` must outlive the plan.

// With no assignments it deletes.
WritePlan PlanRowEdit(const WriteContext& context, const std::string& where,
                      const std::vector<Assignment>& assignments);

WritePlan PlanPartitionDelete(const WriteContext& context, std::span<const std::string> patterns);

// Whether the pattern is the partition's path or its values, or has a * and fits one of them.
bool NamesPartition(const KeyGenerator& keys, const std::string& pattern,
                    const std::string& partition);

}  // namespace parka
