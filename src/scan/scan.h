#pragma once

#include "base/batches.h"
#include "scan/scan_plan.h"

namespace parka {

// Streams the plan's rows, slice by slice, while other threads read a bounded way ahead.
BatchStream Scan(ScanPlan plan, SchemaPtr columns);

}  // namespace parka
