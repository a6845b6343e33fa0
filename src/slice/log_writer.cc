#include "slice/log_writer.h"

#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "codec/log_content.h"
#include "schema/value_parse.h"
#include "slice/meta_columns.h"

namespace parka {

LogWriter::LogWriter(Store& store, std::string path, FileGroupId group, const TableSchema& schema,
                     std::string instant)
    : file_(store, std::move(path)),
      group_(std::move(group)),
      schema_(schema),
      instant_(std::move(instant)) {}

void LogWriter::WriteRows(const arrow::RecordBatch& stamped) {
  // In a log, the file name column holds the file id.
  const BatchPtr rows =
      WithPlace(stamped, RepeatParsed(group_.partition, arrow::utf8(), stamped.num_rows()),
                RepeatParsed(group_.file_id, arrow::utf8(), stamped.num_rows()));
  WriteBlock(BlockType::kAvro, EncodeAvroBlock(schema_.stored_avro, *rows));
}

void LogWriter::WriteDeletes(const arrow::StringArray& keys, const arrow::Int64Array& ordering,
                             bool as_long) {
  WriteBlock(BlockType::kDelete, EncodeDeleteBlock(keys, ordering, as_long, group_.partition));
}

void LogWriter::WriteBlock(BlockType type, BufferPtr content) {
  const BufferPtr block = EncodeLogBlock(
      {type,
       {{BlockHeader::kInstant, instant_}, {BlockHeader::kSchema, schema_.stored_json}},
       std::move(content)});
  file_.Append(std::string_view(*block));
}

BufferPtr EncodeRollbackLog(const std::string& instant, const std::string& target) {
  return EncodeLogBlock({BlockType::kCommand,
                         {{BlockHeader::kInstant, instant},
                          {BlockHeader::kTargetInstant, target},
                          {BlockHeader::kCommandType, "0"}},
                         arrow::Buffer::FromString("")});
}

}  // namespace parka
