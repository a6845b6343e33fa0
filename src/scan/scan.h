#pragma once

#include <memory>

#include "base/batches.h"
#include "parka/results.h"
#include "scan/filter.h"
#include "scan/scan_plan.h"

namespace parka {

// Streams the plan's rows, slice by slice, while other threads read a bounded way ahead.
// `condition` only prunes; `filter`, if there is one, decides row by row.
BatchStream Scan(ScanPlan plan, SchemaPtr columns, Condition condition = {},
                 std::shared_ptr<const RowFilter> filter = nullptr);

Explanation ExplainScan(const ScanPlan& plan, Condition condition);

}  // namespace parka
