#include "slice/slice_log.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "codec/log_content.h"
#include "codec/parquet_reader.h"
#include "schema/column_builder.h"
#include "schema/new_schema.h"
#include "slice/file_adapter.h"

namespace parka {
namespace {

std::vector<BatchPtr> DecodeRows(const LogBlock& block, const arrow::Schema& wanted) {
  if (block.type == BlockType::kAvro) {
    return DecodeAvroBlock(std::string_view(*block.content),
                           ParseAvroType(block.Header(BlockHeader::kSchema)), wanted);
  }
  const auto file = OpenParquet(std::make_shared<arrow::io::BufferReader>(block.content));
  std::vector<BatchPtr> batches;
  for (const RowRange& group : file->row_groups())
    batches.append_range(Drain(file->Read(group, wanted)));
  return batches;
}

// Some releases spell a complex key of one field "7", and others "id:7".
KeysPtr WithFieldName(const arrow::StringArray& keys, const std::string& field) {
  const std::string prefix = field + ":";
  ColumnBuilder named(arrow::utf8());
  for (std::int64_t row = 0; row < keys.length(); ++row) {
    const std::string key = keys.GetString(row);
    named.AppendBytes(key.starts_with(prefix) ? key : prefix + key);
  }
  return std::static_pointer_cast<arrow::StringArray>(named.Finish());
}

}  // namespace

SliceLog::SliceLog(const Snapshot& snapshot, const MergeRule& rule, const FileSlice& slice,
                   const SchemaPtr& columns) {
  for (const LiveBlock& live : LoadLiveBlocks(snapshot, slice)) {
    const LogBlock& block = live.block;
    is_positional_ = is_positional_ && slice.base &&
                     block.Header(BlockHeader::kPositionsBaseInstant) == slice.base->instant;
    Decoding(live.path, ErrorKind::kCorrupt, [&] {
      if (block.type == BlockType::kDelete) {
        AddDeletes(snapshot.table().config, rule, block, *columns);
      } else {
        AddRows(snapshot, rule, slice.group.partition, block, columns);
      }
    });
  }
  RowRuns all;
  for (std::uint32_t batch = 0; batch < versions_.size(); ++batch)
    all.Add({batch, 0}, versions_[batch].keys->length());
  fold_.emplace(versions_, all);
}

void SliceLog::AddRows(const Snapshot& snapshot, const MergeRule& rule,
                       const std::string& partition, const LogBlock& block,
                       const SchemaPtr& columns) {
  const FileAdapter adapter(snapshot, partition, block.Header(BlockHeader::kInstant));
  const bool is_partial = block.Header(BlockHeader::kIsPartial) == "true";
  has_partial_rows_ = has_partial_rows_ || is_partial;
  for (const BatchPtr& stored : DecodeRows(block, *adapter.StoredColumns(*columns))) {
    rows_.push_back(adapter.Adapt(stored, is_partial ? AllNullable(*columns) : columns));
    versions_.push_back(
        VersionsOf(rule, KeysOf(snapshot.table().config, *rows_.back()), *rows_.back()));
    set_columns_.emplace_back();
    if (!is_partial) continue;
    for (const auto& field : columns->fields()) {
      set_columns_.back().push_back(
          stored->schema()->GetFieldIndex(adapter.StoredName(field->name()).value_or("")) >= 0);
    }
  }
}

void SliceLog::AddDeletes(const TableConfig& config, const MergeRule& rule, const LogBlock& block,
                          const arrow::Schema& columns) {
  std::vector<TypePtr> types;
  for (const std::string& path : rule.ordering_fields) {
    if (const auto field = FindField(columns, path)) types.push_back(field->type());
  }
  const std::vector<ArrayPtr> decoded = DecodeDeleteBlock(std::string_view(*block.content), types);
  KeysPtr keys = std::static_pointer_cast<arrow::StringArray>(decoded[0]);
  if (!config.has_meta_values && config.keys.names_single_key &&
      config.keys.key_fields.size() == 1) {
    keys = WithFieldName(*keys, config.keys.key_fields[0]);
  }
  rows_.emplace_back();
  set_columns_.emplace_back();
  versions_.push_back({keys, OrderingColumn(std::span(decoded).subspan(1)),
                       std::vector<bool>(keys->length(), true)});
}

}  // namespace parka
