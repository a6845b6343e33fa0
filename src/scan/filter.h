#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "schema/gather.h"

namespace parka {

// What is known to hold for every row that a filter keeps. It serves only for pruning, so any part
// of the filter that has no such form is simply unknown.
struct Condition {
  enum class Kind : std::uint8_t {
    kUnknown,
    kAnd,
    kOr,
    kIsNull,
    kIsNotNull,
    kEqual,
    kNotEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
  };

  Kind kind = Kind::kUnknown;
  std::string column;
  ArrayPtr value;  // For a comparison: one row, of the column's type.
  std::vector<Condition> children;
};

class RowFilter {
 public:
  virtual ~RowFilter() = default;

  virtual const Condition& condition() const = 0;
  virtual SchemaPtr columns() const = 0;

  // The rows to keep, as runs in batch 0. `rows` has at least columns(). Thread-safe.
  virtual RowRuns Select(const BatchPtr& rows) const = 0;
};

class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // Throws Error(kBadInput) unless `sql` is a condition on these columns.
  virtual std::shared_ptr<const RowFilter> Compile(const std::string& sql,
                                                   const SchemaPtr& columns) = 0;
};

}  // namespace parka
