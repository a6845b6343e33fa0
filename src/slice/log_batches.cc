#include "slice/log_batches.h"

#include <algorithm>
#include <cstring>

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "codec/bytes.h"
#include "codec/log_content.h"
#include "codec/parquet_reader.h"
#include "codec/record_positions.h"
#include "schema/column_builder.h"
#include "schema/column_view.h"
#include "schema/new_schema.h"
#include "slice/file_adapter.h"

namespace parka {
namespace {

void DecodeRows(const LogBlock& block, const arrow::Schema& wanted,
                const std::function<void(const BatchPtr&)>& take) {
  if (block.type == BlockType::kAvro) {
    DecodeAvroBlock(std::string_view(*block.content),
                    ParseAvroType(block.Header(BlockHeader::kSchema)), wanted, take);
    return;
  }
  const auto file = OpenParquet(std::make_shared<arrow::io::BufferReader>(block.content));
  for (const RowRange& group : file->row_groups()) {
    const BatchStream batches = file->Read(group, wanted);
    while (const BatchPtr batch = batches()) take(batch);
  }
}

// An older delete block is a Kryo object.
bool IsPlainAvro(const LogBlock& block) {
  return block.type == BlockType::kAvro ||
         (block.type == BlockType::kDelete &&
          std::string_view(*block.content).starts_with(std::string_view("\0\0\0\3", 4)));
}

// Some releases spell a complex key of one field "7", and others "id:7".
ArrayPtr WithFieldName(const arrow::Array& keys, const std::string& field) {
  const std::string prefix = field + ":";
  const ColumnView view(keys);
  ColumnBuilder named(arrow::utf8());
  for (std::int64_t row = 0; row < keys.length(); ++row) {
    const std::string key(view.Bytes(row));
    named.AppendBytes(key.starts_with(prefix) ? key : prefix + key);
  }
  return named.Finish();
}

void ReadRows(const Snapshot& snapshot, const std::string& partition, const LogBlock& block,
              const SchemaPtr& columns, const std::function<void(LogBatch)>& take) {
  const FileAdapter adapter(snapshot, partition, block.Header(BlockHeader::kInstant));
  const bool is_partial = block.Header(BlockHeader::kIsPartial) == "true";
  DecodeRows(block, *adapter.StoredColumns(*columns), [&](const BatchPtr& stored) {
    LogBatch batch{adapter.Adapt(stored, is_partial ? AllNullable(*columns) : columns)};
    batch.Keys(snapshot.table().config);  // A missing one fails here, where the file is known.
    for (int i = 0; is_partial && i < columns->num_fields(); ++i) {
      batch.set_columns.push_back(stored->schema()->GetFieldIndex(
                                      adapter.StoredName(columns->field(i)->name()).value_or("")) >=
                                  0);
    }
    take(std::move(batch));
  });
}

LogBatch ReadDeletes(const TableConfig& config, const MergeRule& rule, const LogBlock& block,
                     const arrow::Schema& columns) {
  std::vector<TypePtr> types;
  arrow::FieldVector fields = {arrow::field(kRecordKeyColumn, arrow::utf8())};
  for (const std::string& path : rule.ordering_fields) {
    const auto field = FindField(columns, path);
    if (field) fields.push_back(arrow::field(path, types.emplace_back(field->type())));
  }
  std::vector<ArrayPtr> decoded = DecodeDeleteBlock(std::string_view(*block.content), types);
  if (!config.has_meta_values && config.HasOneFieldComplexKey())
    decoded[0] = WithFieldName(*decoded[0], config.keys.key_fields[0]);
  return {arrow::RecordBatch::Make(arrow::schema(std::move(fields)), decoded[0]->length(), decoded),
          /*is_deletes=*/true};
}

}  // namespace

KeysPtr LogBatch::Keys(const TableConfig& config) const {
  return is_deletes ? FirstAsKeys(*rows) : KeysOf(config, *rows);
}

bool ReadLogBatches(const Snapshot& snapshot, const MergeRule& rule, const FileSlice& slice,
                    const SchemaPtr& columns, const std::function<void(LogBatch)>& take) {
  bool is_positional = true;
  for (LiveBlock& live : LoadLiveBlocks(snapshot, slice)) {
    const LogBlock& block = live.block;
    is_positional = is_positional && slice.base &&
                    block.Header(BlockHeader::kPositionsBaseInstant) == slice.base->instant;
    const std::vector<std::int64_t> positions =
        is_positional
            ? DecodePositions(block.Header(BlockHeader::kRecordPositions), block.content_size)
            : std::vector<std::int64_t>();
    auto next = positions.begin();
    ReadLogBlock(snapshot, rule, slice.group.partition, std::move(live), columns,
                 [&](LogBatch batch) {
                   const auto first = next;
                   std::ranges::advance(next, batch.rows->num_rows(), positions.end());
                   batch.positions.assign(first, next);
                   take(std::move(batch));
                 });
  }
  return is_positional;
}

// Avro keeps a text as it is, in rows and in deletes.
bool LogsMayHoldAny(const Snapshot& snapshot, const FileSlice& slice,
                    std::span<const std::string_view> keys) {
  constexpr std::size_t kMostKeys = 4;
  if (keys.size() > kMostKeys || !snapshot.table().config.has_meta_values) return true;
  return std::ranges::any_of(LoadLiveBlocks(snapshot, slice), [&](const LiveBlock& live) {
    if (!live.block.content || !IsPlainAvro(live.block)) return true;
    return std::ranges::any_of(keys, [&, &content = *live.block.content](std::string_view key) {
      ByteSink text;
      PutAvroBytes(key, text);
      return memmem(content.data(), content.size(), std::to_address(text.view().begin()),
                    text.size()) != nullptr;
    });
  });
}

void ReadLogBlock(const Snapshot& snapshot, const MergeRule& rule, const std::string& partition,
                  LiveBlock live, const SchemaPtr& columns,
                  const std::function<void(LogBatch)>& take) {
  LogBlock& block = live.block;
  Decoding(live.path, ErrorKind::kCorrupt, [&] {
    if (!block.content)
      block.content = Check(snapshot.table().store().Open(live.path)->ReadAt(block.content_offset,
                                                                             block.content_size));
    if (block.type == BlockType::kDelete) {
      take(ReadDeletes(snapshot.table().config, rule, block, *columns));
    } else {
      ReadRows(snapshot, partition, block, columns, take);
    }
  });
}

}  // namespace parka
