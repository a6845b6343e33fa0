#pragma once

#include <memory>
#include <span>
#include <string>

#include "services/context.h"

namespace parka {

// Moves the oldest instants off the active timeline, once it has more than the settings allow.
ServiceResults ArchiveIfDue(const ServiceContext& context, const Timeline& timeline);

// Brings the archived commits from a time on back, so that they can be savepointed or undone.
// Returns the timeline afterwards.
std::shared_ptr<const Timeline> Unarchive(const ServiceContext& context,
                                          const ServiceContext::Locked& locked,
                                          const std::string& time);

// The instant's files, for an archive.
ArchiveEntry ToArchiveEntry(const TableRoot& table, const Instant& instant,
                            std::span<const std::string> file_names);

// Adds the instant to the active timeline in the folder of `table`, the completed file first.
void PutArchiveEntry(const TableRoot& table, const ArchiveEntry& entry);

}  // namespace parka
