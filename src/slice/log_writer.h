#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "codec/log_file.h"
#include "parka/store.h"
#include "schema/table_schema.h"
#include "timeline/commit_metadata.h"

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

  // Publishes the file and returns its size.
  std::int64_t Finish();

  std::uint32_t crc32() const { return crc32_; }

 private:
  void WriteBlock(BlockType type, BufferPtr content);

  std::string path_;
  std::unique_ptr<NewFile> file_;
  FileGroupId group_;
  const TableSchema& schema_;
  std::string instant_;
  std::int64_t bytes_ = 0;
  std::uint32_t crc32_ = 0;
};

}  // namespace parka
