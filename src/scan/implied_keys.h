#pragma once

#include "scan/filter.h"
#include "table/table_config.h"

namespace parka {

// The record keys that a row must have one of to meet the condition. Null if it does not fix them.
KeysPtr ImpliedKeys(const TableConfig& config, const Condition& condition);

}  // namespace parka
