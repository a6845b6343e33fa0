#pragma once

#include <functional>

#include "base/batches.h"

namespace parka {

// The fields under the names that a table has for them, at every depth: the spelling of `table`
// where it has the field, or else ToColumnName(). Throws Error(kBadInput) if two names clash, or
// there are too many, or they nest too deeply.
arrow::FieldVector WithTableNames(const arrow::FieldVector& fields,
                                  const arrow::FieldVector& table);

// Replaces each type that is not nested, from first to last.
TypePtr MapLeaves(const TypePtr& type, const std::function<TypePtr(const TypePtr&)>& replace);

// The same bytes under a type that has the same layout.
ArrayPtr Relabel(const ArrayPtr& values, const TypePtr& type);

}  // namespace parka
