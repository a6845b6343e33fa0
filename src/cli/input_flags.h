#pragma once

#include "parka/input.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace parka {

// The flags that settle what an input file leaves open.
void AddInputFlags(CLI::App& command, InputOptions& options);

}  // namespace parka
