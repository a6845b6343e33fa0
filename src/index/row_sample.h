#pragma once

#include <string>
#include <vector>

#include "table/merge_rule.h"
#include "table/snapshot.h"

namespace parka {

struct SampledRows {
  FileGroupId group;
  BatchPtr rows;  // The record key first.
};

// A few rows from each of a few file groups, with the columns that hold these paths. Empty only
// if no file has any.
std::vector<SampledRows> SampleRows(const Snapshot& snapshot, const MergeRule& rule,
                                    const std::vector<std::string>& paths);

}  // namespace parka
