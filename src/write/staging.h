#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "spill/pile.h"
#include "write/context.h"
#include "write/source.h"

namespace parka {

// Where a row's key may be.
struct Destination {
  auto operator<=>(const Destination&) const = default;

  std::optional<std::string> partition;  // Empty for any.
  std::optional<int> bucket;
};

// The whole input of a write: checked, keyed, and grouped by destination. The rows begin as keyed
// rows do. With a global index their last column is their partition's path. Those of a delete have
// only the key, partition and ordering columns.
struct StagedRows {
  std::map<Destination, Pile> piles;
  std::map<Destination, Pile> key_hashes;  // Of those rows, if the write checks keys.
  std::set<std::string> partitions;
  std::int64_t rows = 0;
  bool has_deletes = false;
  Pile rejected;
};

// Throws Error(kBadInput) for the first bad row, unless those are to be set aside. It touches no
// file of the table.
StagedRows StageRows(const WriteContext& context, Operation operation,
                     std::span<const std::shared_ptr<const Source>> sources);

// A null would make Java's merge of the slice fail. A delete with none is unconditional.
void RequireOrdering(const MergeRule& rule, const arrow::RecordBatch& keyed);

// Each row's partition path.
ArrayPtr PathColumn(const RowPartitions& partitions);

SchemaPtr RejectedSchema();

// Throws Error(kBadInput), with a suggestion from `present`.
[[noreturn]] void FailOnMissingColumn(std::string_view role, const std::string& path,
                                      const arrow::Schema& present);

}  // namespace parka
