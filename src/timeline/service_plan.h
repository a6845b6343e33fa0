#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "timeline/commit_metadata.h"

namespace parka {

// A slice as a plan names it, by the bare names of its files.
struct PlannedSlice {
  FileGroupId group;
  std::string base_instant;
  std::string base_file;  // Empty if it has only logs.
  std::vector<std::string> log_files;
  std::int64_t base_bytes = 0;  // The sizes are only written, as hints for Java.
  std::int64_t log_bytes = 0;
};

// What a compaction or clustering will read.
struct ServicePlan {
  // Slices whose rows are merged. A compaction has one in each.
  struct Group {
    std::vector<PlannedSlice> slices;
    std::int64_t output_files = 1;
  };

  // Who made the plan, and for whom.
  enum class Origin : std::uint8_t { kForeign, kScheduled, kRunAtOnce };

  std::vector<FileGroupId> FileGroups() const;

  std::vector<Group> groups;
  Properties parameters;  // Of a clustering, under the names of Hudi's options.
  Origin origin = Origin::kForeign;
};

std::string EncodeCompactionPlan(const ServicePlan& plan);
std::string EncodeClusteringPlan(const ServicePlan& plan, const std::string& table_path);

// The requested file of an overwrite has the form of a clustering plan, with no groups.
std::string EncodeOverwriteRequest();

ServicePlan ParseServicePlan(std::string_view bytes);

}  // namespace parka
