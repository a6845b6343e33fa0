#pragma once

#include <cstdint>
#include <string>

#include "schema/key_generator.h"
#include "table/merge_rule.h"
#include "table/snapshot.h"
#include "write/settings.h"

namespace parka {

// The writing of one file. It is plain data, and needs nothing from the planner but its rows.
struct WriteTask {
  static constexpr int kVersion = 1;

  enum class Kind : std::uint8_t {
    kCreate,   // A base file for a new group.
    kRewrite,  // A base file with the slice's rows and the changes.
    kAppend,   // A log with the changes.
  };

  int version = kVersion;
  Kind kind = Kind::kCreate;
  int number = 0;
  int attempt = 0;
  FileSlice slice;
  bool replaces_by_key = true;  // If not, as for an insert, the rows are simply added.
  std::int64_t inserts = 0;
  std::int64_t updates = 0;
};

// The planner has judged every change, so the task applies them whatever their ordering values.
struct TaskData {
  BatchStream keyed_rows;
  KeysPtr deleted_keys;
  std::shared_ptr<arrow::Int64Array> deleted_ordering;  // That of each deleted row, or null.
};

// Writes the marker, then the file. Readers ignore both until `instant` is committed.
WriteStat RunWriteTask(const Snapshot& snapshot, const MergeRule& rule,
                       const WriteSettings& settings, const std::string& instant,
                       const WriteTask& task, const TaskData& data);

}  // namespace parka
