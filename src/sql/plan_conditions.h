#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scan/filter.h"
#include "sql/database.h"

namespace parka {

// One use of a table function in a statement.
struct PlannedScan {
  std::string function;
  std::string first_argument;

  // What the filter right above it asks of its rows, given their schema.
  std::function<Condition(const arrow::Schema&)> condition;
};

// The C API does not push filters into a table function. DuckDB's optimiser does move them next to
// it, through views, joins and subqueries, and folds their constants; so they are read from the
// optimised plan. Empty if DuckDB cannot serialise the plan.
std::vector<PlannedScan> PlanScans(Database& database, const duck::Owned& connection,
                                   const std::string& sql);

}  // namespace parka
