#pragma once

#include "cli/arguments.h"
#include "parka/table.h"

namespace parka {

// The commands that describe a table.
void PrintTimeline(const Table& table, const Arguments& arguments, const Runtime& runtime);
void PrintInfo(const Table& table, const Arguments& arguments, const Runtime& runtime);

}  // namespace parka
