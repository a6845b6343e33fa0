#pragma once

#include "base/batches.h"

namespace parka {

// The type for a column that one piece of input gives as `first` and another as `second`. Where
// none holds both, it is a string if either is, or else `first`, and loading names the odd row.
// Fields match in any letter case, and keep the spelling of `first`.
TypePtr UnifyTypes(const TypePtr& first, const TypePtr& second);

}  // namespace parka
