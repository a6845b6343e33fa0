#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/snapshot.h"

namespace parka {

// Picks the first of a group's committed base instants, oldest first, that must stay. Gives nothing
// to keep all of the group, and kKeepNone to keep none of it.
using FirstKept = std::function<std::optional<std::string>(const FileGroupId&,
                                                           std::span<const std::string> bases)>;
inline constexpr const char* kKeepNone = "~";

// The latest state that no running Java writer can be reading. Such a writer would take a missing
// file's keys for new ones, where Parka's notices and starts again.
Horizon BeforeJavaWriters(const TableRoot& table, const Timeline& timeline);

// The files that savepoints and pending plans need, with the reason.
std::map<std::string, std::string> SparedFiles(const Timeline& timeline);

// The files of the slices before those kept, base files first. A slice goes whole or not at all,
// so that a read of it fails rather than miss a log.
std::vector<std::string> ObsoleteFiles(const Snapshot& latest, const PartitionFiles& partition,
                                       const FirstKept& first_kept,
                                       const std::map<std::string, std::string>& spared);

}  // namespace parka
