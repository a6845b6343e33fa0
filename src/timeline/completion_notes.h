#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "parka/store.h"

namespace parka {

// In version 6, a commit's completion time is that of its file. One that returns from the archive
// has a new file, so an empty file beside it, which Java passes over, has the true time in its
// name.

std::string CompletionNoteName(std::string_view time, std::string_view completed);

// Completion times by instant.
std::map<std::string, std::string> ParseCompletionNotes(const std::vector<FileInfo>& files);

// Those whose commits have left the folder.
void DeleteStaleCompletionNotes(Store& store, const std::string& folder);

}  // namespace parka
