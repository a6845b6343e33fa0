#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "timeline/commit_metadata.h"
#include "timeline/instant.h"

namespace parka {

// The groups that a compaction or clustering plan reads. None for an overwrite, whose requested
// file has the same form as a clustering plan.
std::vector<FileGroupId> ParseServicePlan(std::string_view bytes);

struct RollbackPlan {
  std::string target_time;
  Action target_action = Action::kCommit;
  std::map<std::string, std::vector<std::string>> files;  // Bare names, by partition.
};

// Hudi stores absolute paths in both documents.
std::string EncodeRollbackPlan(const RollbackPlan& plan, const std::string& table_path);
std::string EncodeRollbackResult(const RollbackPlan& plan, const std::string& table_path,
                                 const std::string& rollback_time);
RollbackPlan ParseRollbackPlan(std::string_view bytes);

}  // namespace parka
