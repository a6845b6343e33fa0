#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "parka/services.h"
#include "spill/sort.h"

namespace parka {

// The sort key of a layout. A curve treats the columns alike: each value is first replaced by its
// rank in a sample of `rows`, so that neither a column's type nor its skew matters.
SortKeyOf LayoutKey(SortLayout layout, const std::vector<std::string>& columns, const Pile& rows);

// Turns a point into one whose bits, interleaved from the highest down, are its place on a Hilbert
// curve.
void ToHilbert(std::span<std::uint16_t> point);

}  // namespace parka
