#pragma once

#include "base/batches.h"

namespace parka {

// SQL can give types that no table has. Integers widen, and the rest become their text.
BatchPtr WithTextTypes(const arrow::RecordBatch& batch);

}  // namespace parka
