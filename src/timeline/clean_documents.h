#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "timeline/undo_documents.h"

namespace parka {

// The cleaner's plans and results, and the savepoints that hold it back.

struct CleanPlan {
  std::string policy;
  std::optional<Instant> earliest_retained;
  std::string last_commit;
  FilesByPartition files;
};

std::string EncodeCleanPlan(const CleanPlan& plan, const std::string& table_path);
std::string EncodeCleanResult(const CleanPlan& plan, const std::string& clean_time);
CleanPlan ParseCleanPlan(std::string_view bytes);

std::string EncodeSavepoint(const FilesByPartition& files, const std::string& comment,
                            std::int64_t now_ms);
FilesByPartition ParseSavepoint(std::string_view bytes);

}  // namespace parka
