#include "cli/input_flags.h"

namespace parka {

void AddInputFlags(CLI::App& /*command*/, InputOptions& /*options*/) {}

}  // namespace parka
