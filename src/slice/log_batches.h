#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "slice/log_blocks.h"
#include "table/merge_rule.h"
#include "table/snapshot.h"

namespace parka {

// Some of the records of one log block.
struct LogBatch {
  KeysPtr Keys(const TableConfig& config) const;

  BatchPtr rows;  // For deletes, the keys and then the ordering values.
  bool is_deletes = false;
  std::vector<bool> set_columns;        // Empty unless the rows are partial updates.
  std::vector<std::int64_t> positions;  // In the present base file, if the block gives them.
};

// Decodes a slice's logs in the order they apply. `columns` must include those that
// WithMergeColumns() adds. Returns whether each record was written for a row position in the
// present base file.
bool ReadLogBatches(const Snapshot& snapshot, const MergeRule& rule, const FileSlice& slice,
                    const SchemaPtr& columns, const std::function<void(LogBatch)>& take);

// False only if no record has one of the keys. For a few keys that shows without decoding any.
bool LogsMayHoldAny(const Snapshot& snapshot, const FileSlice& slice,
                    std::span<const std::string_view> keys);

// Decodes one block.
void ReadLogBlock(const Snapshot& snapshot, const MergeRule& rule, const std::string& partition,
                  LiveBlock live, const SchemaPtr& columns,
                  const std::function<void(LogBatch)>& take);

}  // namespace parka
