#pragma once

#include <string>
#include <vector>

#include "codec/log_file.h"
#include "table/snapshot.h"

namespace parka {

struct LiveBlock {
  LogBlock block;
  std::string path;  // Of its file.
};

// The data and delete blocks of a slice that count in the snapshot, in the order they apply.
// Their contents are left unread if the logs are large.
// Throws Error(kCorrupt), naming the file, if committed blocks are damaged or cut off.
std::vector<LiveBlock> LoadLiveBlocks(const Snapshot& snapshot, const FileSlice& slice);

}  // namespace parka
