#pragma once

#include <string>

#include "codec/log_file.h"
#include "schema/table_schema.h"
#include "slice/checked_file.h"

namespace parka {

// Writes one commit's changes to a file group as a log file.
class LogWriter {
 public:
  // `schema` must outlive the writer.
  LogWriter(Store& store, std::string path, FileGroupId group, const TableSchema& schema,
            std::string instant);

  void WriteRows(const arrow::RecordBatch& stamped);

  // See EncodeDeleteBlock().
  void WriteDeletes(const arrow::StringArray& keys, const arrow::Int64Array& ordering,
                    bool as_long);

  void Publish(WriteStat& stat) { file_.Publish(stat); }

 private:
  void WriteBlock(BlockType type, BufferPtr content);

  CheckedFile file_;
  FileGroupId group_;
  const TableSchema& schema_;
  std::string instant_;
};

// A whole log file that cancels the earlier blocks of the write at `target`.
BufferPtr EncodeRollbackLog(const std::string& instant, const std::string& target);

}  // namespace parka
