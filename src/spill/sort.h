#pragma once

#include <functional>

#include "spill/pile.h"

namespace parka {

// Gives bytes for each row, none of them null.
using SortKeyOf = std::function<ArrayPtr(const arrow::RecordBatch&)>;

// A stable merge sort by those bytes.
Pile SortRows(const Scratch& scratch, const Pile& rows, const SortKeyOf& key_of);

}  // namespace parka
