#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "parka/options.h"
#include "parka/runtime.h"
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

struct Relation {
  SchemaPtr schema;
  std::function<BatchStream(const SchemaPtr& columns)> open;  // Only those that the query needs.
  std::int64_t estimated_rows = 0;
};

class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // Throws Error(kBadInput) unless `sql` is a condition on these columns.
  virtual std::shared_ptr<const RowFilter> Compile(const std::string& sql,
                                                   const SchemaPtr& columns) = 0;

  // The function takes rows with `columns`, and gives just the top-level columns that the
  // assignments change, in whatever types SQL has for them. It is thread-safe.
  virtual std::function<BatchPtr(const BatchPtr&)> CompileAssignments(
      std::span<const Assignment> assignments, const SchemaPtr& columns) = 0;

  // The rows of a query, in which `name` stands for the relation. Each is its values as text.
  virtual std::vector<std::string> Query(const std::string& sql, std::string_view name,
                                         const Relation& relation, const Runtime& runtime) = 0;
};

}  // namespace parka
