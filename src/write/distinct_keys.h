#pragma once

#include "spill/pile.h"

// A load seldom has a key twice. Hashes show that without another look at its rows, which may be on
// disk by then.
namespace parka {

// One column, in the same order.
BatchPtr HashKeys(const arrow::Array& keys);

// True only if no two of the keys with these hashes are equal.
bool AreDistinct(const Scratch& scratch, const Pile& hashes);

}  // namespace parka
