#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/table_root.h"

namespace parka {

// A marker is written before each data file, and tells a rollback what to delete.

enum class MarkerKind : std::uint8_t {
  kCreate,  // A new group's base file, or a log.
  kMerge,   // A base file that supersedes another.
  kAppend,  // A log that is named after its slice.
};

void WriteMarker(const TableRoot& table, std::string_view time, std::string_view partition,
                 std::string_view file_name, MarkerKind kind);

// The marked files by partition, also from the markers of Java's timeline server. Empty if the
// instant has no marker folder.
std::optional<FilesByPartition> ReadMarkers(const TableRoot& table, std::string_view time);

std::string MarkerFolder(const TableRoot& table, std::string_view time);

}  // namespace parka
