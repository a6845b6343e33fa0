#pragma once

#include <string>

#include "spill/pile.h"
#include "table/table_root.h"

namespace parka {

// Whether a base file, log or CDC log has one of the keys anywhere: in a row, an image or a delete,
// committed or not. `keys` has them in its first column.
bool FileHoldsAny(const TableRoot& table, const KeyGenerator& generator,
                  const std::string& partition, const std::string& name, const Pile& keys);

}  // namespace parka
