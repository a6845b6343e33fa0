#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "schema/column_ids.h"
#include "table/table_root.h"

namespace parka {

// The column ids of a table that uses schema-on-read, at each point of its life.
class SchemaHistory {
 public:
  // `current` is the write whose schema is being read.
  SchemaHistory(const TableRoot& table, std::shared_ptr<const Timeline> timeline,
                const Instant& current);

  const ColumnIds& current() const { return current_; }

  // Those of the files and log blocks that the write at `time` made.
  ColumnIds At(std::string_view time) const;

 private:
  std::optional<ColumnIds> InCommit(const Instant& write) const;

  std::shared_ptr<const Timeline> timeline_;
  ColumnIds current_;
  std::vector<SchemaVersion> versions_;  // Oldest first.
};

}  // namespace parka
