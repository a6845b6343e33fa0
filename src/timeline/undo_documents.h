#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "timeline/commit_metadata.h"
#include "timeline/instant.h"

namespace parka {

// The plans and results of rollbacks and restores. Hudi stores absolute paths in them.

using FilesByPartition = std::map<std::string, std::vector<std::string>>;  // Bare names.

struct RollbackPlan {
  std::string target_time;
  Action target_action = Action::kCommit;
  FilesByPartition files;        // To delete.
  FilesByPartition shared_logs;  // Of version 6: they stay, and a later block cancels the target's.
  FilesByPartition command_logs;  // In a result, the files that have those later blocks.
};

std::string EncodeRollbackPlan(const RollbackPlan& plan, const std::string& table_path);
std::string EncodeRollbackResult(const RollbackPlan& plan, const std::string& table_path,
                                 const std::string& rollback_time);
RollbackPlan ParseRollbackPlan(std::string_view bytes);

struct RestorePlan {
  std::string kept_time;
  std::vector<RollbackPlan> undone;  // Newest first. The plan has only their targets.
};

std::string EncodeRestorePlan(const RestorePlan& plan);
std::string EncodeRestoreResult(const RestorePlan& plan, const std::string& table_path,
                                const std::string& restore_time);
RestorePlan ParseRestorePlan(std::string_view bytes);

}  // namespace parka
