#pragma once

#include <vector>

#include "merge/fold.h"
#include "table/merge_rule.h"

namespace parka {

// Keyed rows in memory, folded by key.
class Incoming {
 public:
  Incoming(const MergeRule& rule, std::vector<BatchPtr> rows, bool are_deletes = false)
      : rows_(std::move(rows)),
        versions_(VersionsOfAll(rule, rows_, are_deletes)),
        fold_(versions_) {}
  Incoming(const Incoming&) = delete;
  Incoming& operator=(const Incoming&) = delete;
  ~Incoming() = default;

  const std::vector<BatchPtr>& rows() const { return rows_; }
  const std::vector<Versions>& versions() const { return versions_; }
  const Fold& fold() const { return fold_; }

 private:
  static std::vector<Versions> VersionsOfAll(const MergeRule& rule,
                                             const std::vector<BatchPtr>& rows, bool are_deletes);

  std::vector<BatchPtr> rows_;
  std::vector<Versions> versions_;
  Fold fold_;
};

}  // namespace parka
