#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "schema/gather.h"
#include "write/settings.h"
#include "write/staging.h"

namespace parka {

// About how many bytes a staged row takes in a base file. It errs upwards for a small write, and
// encodes a sample for a large one.
double EstimateRowBytes(const StagedRows& staged, const WriteSettings& settings);

// A slice that could take more rows.
struct TopUpCandidate {
  std::size_t slice;
  std::int64_t bytes;
  bool is_rewritten_anyway;
};

struct Placement {
  std::optional<std::size_t> slice;  // Empty for a new file group.
  RowRuns rows;
};

// Spreads a partition's new rows over at most one small file, and new files of even size.
// `partitions` is how many the write touches, which share an allowance for topping up.
std::vector<Placement> PlaceNewRows(const RowRuns& rows, double row_bytes,
                                    std::span<const TopUpCandidate> candidates,
                                    std::size_t partitions, const WriteSettings& settings);

}  // namespace parka
