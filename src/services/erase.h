#pragma once

#include "schema/key_generator.h"
#include "services/context.h"
#include "spill/pile.h"

namespace parka {

// For keys that have just been deleted: removes every file that still has one of them, by
// compacting and cleaning. `keys` has them in its first column. The last result sums it up.
ServiceResults EraseFiles(const ServiceContext& context, const KeyGenerator& generator,
                          const Pile& keys);

}  // namespace parka
