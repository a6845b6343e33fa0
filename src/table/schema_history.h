#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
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
  const std::string& current_json() const { return current_json_; }
  const std::string& history_json() const { return history_json_; }

  // Those of the files and log blocks that the write at `time` made.
  ColumnIds At(std::string_view time) const;

 private:
  std::optional<ColumnIds> InCommit(const Instant& write) const;

  std::shared_ptr<const Timeline> timeline_;
  ColumnIds current_;
  std::string current_json_;
  std::string history_json_;
  std::vector<SchemaVersion> versions_;  // Oldest first.
};

// Java looks only at the files of commits on the active timeline, so each commit needs its own.
void SaveSchemaHistory(const TableRoot& table, std::string_view time, std::string_view history);

// Those of the instants for which `is_obsolete` holds.
void DeleteSchemaHistories(const TableRoot& table,
                           const std::function<bool(const std::string& time)>& is_obsolete);

}  // namespace parka
