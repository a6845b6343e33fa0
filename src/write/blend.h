#pragma once

#include <span>
#include <vector>

#include "write/context.h"
#include "write/incoming.h"

namespace parka {

// For partial updates and merge functions, whose outcome is neither of the two rows. As in Hudi,
// each key's incoming rows are combined in order, and then its stored row with the result.
// Returns one whole row for each key, in order of id, so that no reader needs the rule.
// `stored` has keyed rows.
std::vector<BatchPtr> BlendRows(const WriteContext& context, const Incoming& incoming,
                                std::span<const BatchPtr> stored);

}  // namespace parka
