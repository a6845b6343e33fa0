#pragma once

#include "services/context.h"

namespace parka {

// The table changes version in one step, when its properties are replaced.
ServiceResults Upgrade(const ServiceContext& context, int version);

}  // namespace parka
