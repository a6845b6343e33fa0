#pragma once

#include "cli/arguments.h"

namespace parka {

// Runs the statements of the command line, or else those of standard input: a script, or on a
// terminal a shell.
void RunSql(const Arguments& arguments, const Runtime& runtime);

}  // namespace parka
