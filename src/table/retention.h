#pragma once

#include <string>
#include <vector>

#include "table/listing.h"
#include "table/table_root.h"

namespace parka {

// The time of the oldest write that the table can still be read as of, in full. Empty if cleaning
// has removed nothing that a read as of `time` needs. `listing` is that of the whole table.
std::optional<std::string> OldestReadableAfter(const Timeline& timeline,
                                               const std::vector<PartitionFiles>& listing,
                                               const std::string& time);

}  // namespace parka
