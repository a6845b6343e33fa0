#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "parka/store.h"
#include "timeline/commit_metadata.h"
#include "timeline/instant.h"

namespace parka {

// A completed instant that has left the active timeline.
struct ArchivedInstant {
  Instant instant;
  std::function<CommitMetadata()> read_commit;  // For writes. Not thread-safe.
};

// The same on its way in or out.
struct ArchiveEntry {
  Instant instant;
  std::string metadata;  // The completed file.
  std::string plan;      // The requested file.
};

// What spares most readers a look at the archive's instants.
struct ArchiveBounds {
  std::string first_time;
  std::string last_completed;
  std::string last_overtaken;  // The latest deltacommit that was still running when another began.
};

// Where old instants go. Changes need the table's lock, and can be repeated after a failure.
class Archive {
 public:
  virtual ~Archive() = default;

  virtual std::vector<ArchivedInstant> Load() const = 0;

  // Empty if they are not known, as after Java has archived.
  virtual std::optional<ArchiveBounds> Bounds() const = 0;

  // Those from a time on, oldest first. An instant may occur twice.
  virtual std::vector<ArchiveEntry> EntriesFrom(std::string_view time) const = 0;

  // `bounds` are those of the whole archive afterwards.
  virtual void Append(std::span<const ArchiveEntry> entries, const ArchiveBounds& bounds) const = 0;
  virtual void DropFrom(std::string_view time) const = 0;
};

// The Parquet files of table versions 8 and 9, and the log files of version 6. `store` must outlive
// the result and whatever that returns.
std::unique_ptr<Archive> OpenParquetArchive(Store& store, std::string folder);
std::unique_ptr<Archive> OpenLogArchive(Store& store, std::string folder);

}  // namespace parka
