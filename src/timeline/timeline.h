#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parka/runtime.h"
#include "timeline/archive.h"
#include "timeline/commit_metadata.h"
#include "timeline/instant.h"
#include "timeline/instant_time.h"
#include "timeline/plans.h"

namespace parka {

struct TimelineLayout {
  std::string folder;
  std::string archive_folder;
  bool archive_is_parquet = true;
  Zone zone = Zone::kUtc;
};

// The instants as they were when it was made. Thread-safe; files are read on demand, once.
class Timeline {
 public:
  Timeline(std::shared_ptr<Store> store, TimelineLayout layout);

  const TimelineLayout& layout() const { return layout_; }

  // The active ones, by time.
  const std::vector<Instant>& instants() const { return instants_; }

  // Null if no active instant has that time. A savepoint, which borrows a commit's, is never found.
  const Instant* Find(std::string_view time) const;

  // Whether a write at `time` has been moved off the active timeline, and so counts as committed.
  bool IsArchived(std::string_view time) const;

  // The completed write at `time`, active or archived, or null.
  const Instant* FindWrite(std::string_view time) const;

  // Completed writes by time: the active ones, and if asked the archived ones too.
  std::vector<const Instant*> Writes(bool with_archive = false) const;

  const CommitMetadata& ReadCommit(const Instant& write) const;
  std::vector<FileGroupId> ReadServicePlan(const Instant& pending) const;
  RollbackPlan ReadRollbackPlan(const Instant& pending) const;

  // The clock's time, or if that is behind, one later than every time on the timeline.
  std::string NextTime(Clock& clock, std::string_view also_after = "") const;

  std::string PathOf(std::string_view file_name) const;

 private:
  const std::map<std::string, ArchivedInstant, std::less<>>& Archive() const;

  std::shared_ptr<Store> store_;
  TimelineLayout layout_;
  std::vector<Instant> instants_;
  std::string first_write_;

  mutable std::mutex mutex_;
  mutable std::optional<std::map<std::string, ArchivedInstant, std::less<>>> archive_;
  mutable std::map<std::string, CommitMetadata> commits_;
};

}  // namespace parka
