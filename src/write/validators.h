#pragma once

#include "write/context.h"

namespace parka {

// Runs the settings' validators on the table as it would be after the commit. Throws
// Error(kBadInput), naming the query, if one vetoes it.
void RunValidators(const WriteContext& context, const Instant& pending,
                   const CommitMetadata& commit);

}  // namespace parka
