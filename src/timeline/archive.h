#pragma once

#include <functional>
#include <memory>
#include <string>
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

// The Parquet files of table versions 8 and 9. `store` must outlive the result.
std::vector<ArchivedInstant> LoadParquetArchive(Store& store, const std::string& folder);

// The log files of table version 6.
std::vector<ArchivedInstant> LoadLogArchive(Store& store, const std::string& folder);

}  // namespace parka
