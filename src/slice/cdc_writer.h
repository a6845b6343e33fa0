#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "slice/checked_file.h"
#include "slice/patch.h"
#include "spill/pile.h"

namespace parka {

// Logs what the rewrite of a base file changes, in the table's CDC mode. It takes stamped rows.
class CdcWriter {
 public:
  CdcWriter(const Snapshot& snapshot, const std::string& path, std::string instant);

  // The edits' positions are rows of `stored`.
  void LogEdits(const BatchPtr& stored, const Patch& patch);
  void LogInserts(const BatchPtr& rows);

  // Returns the file's size.
  std::int64_t Publish();

 private:
  BatchPtr Records(std::string_view op, const BatchPtr& before, const BatchPtr& after) const;
  void WriteBlock(const arrow::RecordBatch& records);

  Scratch scratch_;
  CheckedFile file_;
  std::string instant_;
  SchemaPtr image_;
  std::string schema_json_;
  AvroType avro_;
  SchemaPtr schema_;
  // Deletes come first, so that one for a duplicate key does not undo the update of its twin.
  Pile after_deletes_;
};

}  // namespace parka
