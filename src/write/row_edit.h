#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "scan/filter.h"
#include "slice/patch.h"
#include "write/context.h"

namespace parka {

// An update or delete of the rows that meet a condition. It goes by rows and not by keys, so of two
// rows with one key it can change just one. Thread-safe.
class RowEdit {
 public:
  // With no assignments it deletes. Throws Error(kBadInput) for faulty SQL, or a column that
  // cannot be set.
  RowEdit(const WriteContext& context, const std::string& where,
          std::vector<Assignment> assignments);

  bool deletes() const { return !assign_; }
  const Condition& condition() const { return filter_->condition(); }

  // `first`, then the other stored columns that Apply() needs.
  SchemaPtr Columns(const arrow::Schema& first) const;

  // The positions are rows of `stored`. The replacements are keyed rows.
  Patch Apply(const BatchPtr& stored) const;

 private:
  BatchPtr Assign(const BatchPtr& matched) const;

  const WriteContext& context_;
  std::shared_ptr<const RowFilter> filter_;
  std::function<BatchPtr(const BatchPtr&)> assign_;
};

}  // namespace parka
