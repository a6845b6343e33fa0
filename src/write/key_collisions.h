#pragma once

#include <span>

#include "write/context.h"
#include "write/incoming.h"

namespace parka {

// Hudi escapes nothing in a composite key, so ("x,b:y", "z") and ("x", "y,b:z") spell the same one.
// Throws Error(kBadInput) if two such rows meet, both incoming or one of them in these slices.
void RefuseKeyCollisions(const WriteContext& context, const Incoming& incoming,
                         std::span<const FileSlice* const> slices);

}  // namespace parka
