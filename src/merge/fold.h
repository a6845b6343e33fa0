#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "merge/key_index.h"
#include "merge/ordering.h"
#include "schema/gather.h"
#include "schema/key_generator.h"

namespace parka {

// What the merge needs to know of one row or delete.
struct Version {
  // A delete with no ordering value beats anything, and anything later beats it.
  bool IsUnconditionalDelete() const { return is_delete && !ordering.present; }

  OrderingValue ordering;
  bool is_delete = false;
};

// The one rule of every merge: the larger ordering value wins, and a tie goes to the newer.
inline bool Replaces(const Version& newer, const Version& older) {
  return newer.IsUnconditionalDelete() || newer.ordering >= older.ordering;
}

// The same for a batch.
struct Versions {
  Version operator[](std::int64_t row) const {
    return {ordering[row], !is_delete.empty() && is_delete[row]};
  }

  KeysPtr keys;
  OrderingColumn ordering;
  std::vector<bool> is_delete;  // Empty if none is.
};

// Reduces rows and deletes, taken oldest first, to one winner for each key. It combines the
// duplicates of a batch and the records of a slice's logs alike.
class Fold {
 public:
  // `batches` must outlive the fold.
  explicit Fold(std::span<const Versions> batches);

  const KeyIndex& index() const { return index_; }
  std::uint32_t size() const { return index_.size(); }

  RowRef Winner(std::uint32_t id) const { return winners_[id]; }
  Version WinningVersion(std::uint32_t id) const { return At(winners_[id]); }

  // Whether the key met an unconditional delete on the way to its winner.
  bool WasCleared(std::uint32_t id) const { return cleared_[id]; }

 private:
  Version At(RowRef ref) const { return batches_[ref.batch][ref.row]; }

  std::span<const Versions> batches_;
  KeyIndex index_;
  std::vector<RowRef> winners_;
  std::vector<bool> cleared_;
};

}  // namespace parka
