#include "index/file_keys.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "codec/log_content.h"
#include "codec/log_file.h"
#include "codec/parquet_reader.h"
#include "merge/key_index.h"
#include "schema/gather.h"
#include "schema/table_schema.h"

namespace parka {
namespace {

arrow::Schema Named(std::initializer_list<const char*> names) {
  arrow::FieldVector fields;
  for (const char* name : names) fields.push_back(arrow::field(name, arrow::utf8()));
  return arrow::Schema(std::move(fields));
}

bool HasAny(const arrow::Array& column, const KeyIndex& keys) {
  return !keys.Find(static_cast<const arrow::StringArray&>(column)).empty();
}

bool ParquetHoldsAny(std::shared_ptr<arrow::io::RandomAccessFile> bytes, const KeyIndex& keys) {
  const auto file = OpenParquet(std::move(bytes));
  for (const RowRange& group : file->row_groups()) {
    const BatchStream batches = file->Read(group, Named({kRecordKeyColumn}));
    while (const BatchPtr batch = batches()) {
      if (batch->num_columns() == 0 || HasAny(*batch->column(0), keys)) return true;
    }
  }
  return false;
}

// The images of a CDC record have no meta columns, so their keys are spelt anew.
bool ImagesHoldAny(const ArrayPtr& images, const KeyGenerator& generator, const KeyIndex& keys) {
  std::vector<std::int32_t> present;
  for (std::int32_t row = 0; row < images->length(); ++row) {
    if (images->IsValid(row)) present.push_back(row);
  }
  const auto& structs = static_cast<const arrow::StructArray&>(*images);
  const BatchPtr rows = arrow::RecordBatch::Make(arrow::schema(images->type()->fields()),
                                                 images->length(), structs.fields());
  return HasAny(*RecordKeys(generator, *TakeRows(*rows, present)), keys);
}

bool BlockHoldsAny(const LogBlock& block, const KeyGenerator& generator, const KeyIndex& keys) {
  const std::string_view content(*block.content);
  if (block.type == BlockType::kParquet)
    return ParquetHoldsAny(std::make_shared<arrow::io::BufferReader>(block.content), keys);
  if (block.type == BlockType::kDelete) return HasAny(*DecodeDeleteBlock(content, {})[0], keys);
  if (block.type == BlockType::kCorrupt)
    return std::ranges::any_of(keys.keys(),
                               [&](std::string_view key) { return content.contains(key); });
  if (block.type == BlockType::kCommand) return false;

  bool holds = false;
  const arrow::Schema wanted = block.type == BlockType::kCdc
                                   ? Named({"record_key", "before", "after"})
                                   : Named({kRecordKeyColumn});
  DecodeAvroBlock(content, ParseAvroType(block.Header(BlockHeader::kSchema)), wanted,
                  [&](const BatchPtr& batch) {
                    for (const ArrayPtr& column : batch->columns()) {
                      holds = holds || (column->type_id() == arrow::Type::STRUCT
                                            ? ImagesHoldAny(column, generator, keys)
                                            : HasAny(*column, keys));
                    }
                  });
  return holds;
}

bool HoldsAny(const TableRoot& table, const KeyGenerator& generator, const std::string& partition,
              const std::string& name, const KeyIndex& keys) {
  const std::string path = table.DataPath(partition, name);
  return Decoding(path, ErrorKind::kCorrupt, [&] {
    const auto file = table.store().Open(path);
    if (!name.starts_with('.')) return ParquetHoldsAny(file, keys);
    return std::ranges::any_of(ScanLogFile(*file), [&](LogBlock block) {
      const bool is_torn = block.type == BlockType::kCorrupt;
      block.content = Check(is_torn ? file->ReadAt(block.offset, block.end - block.offset)
                                    : file->ReadAt(block.content_offset, block.content_size));
      return BlockHoldsAny(block, generator, keys);
    });
  });
}

}  // namespace

bool FileHoldsAny(const TableRoot& table, const KeyGenerator& generator,
                  const std::string& partition, const std::string& name, const Pile& keys) {
  return std::ranges::any_of(keys.SplitToFit(Scratch(table.runtime)), [&](const Pile& some) {
    const std::vector<BatchPtr> batches = Drain(some.Read());
    KeyIndex index(some.rows());
    for (const BatchPtr& batch : batches) index.Insert(*FirstAsKeys(*batch));
    return HoldsAny(table, generator, partition, name, index);
  });
}

}  // namespace parka
