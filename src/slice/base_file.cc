#include "slice/base_file.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "base/text.h"
#include "codec/orc_reader.h"
#include "codec/parquet_reader.h"
#include "slice/bootstrap_index.h"
#include "slice/checked_file.h"

namespace parka {
namespace {

std::unique_ptr<ColumnarFile> OpenColumnar(std::string_view name,
                                           std::shared_ptr<arrow::io::RandomAccessFile> file) {
  if (name.ends_with(".parquet")) return OpenParquet(std::move(file));
  if (name.ends_with(".orc")) return OpenOrc(file);
  Fail(ErrorKind::kUnsupported, "the base file format {} is not supported",
       Quote(name.substr(name.rfind('.') + 1)));
}

}  // namespace

BaseFile::BaseFile(const Snapshot& snapshot, const std::string& partition, const DataFile& file)
    : path_(snapshot.table().DataPath(partition, file.name)),
      adapter_(snapshot, partition, file.instant) {
  Decoding(path_, ErrorKind::kCorrupt, [&] {
    const auto bytes = OpenDataFile(snapshot.table().store(), path_);
    file_ = OpenColumnar(file.name, bytes);
    const CheckedSpan unread = file_->parquet().value_or(ParquetBytes()).unread;
    const bool is_skeleton = IsSkeleton(snapshot.table().config, file.instant);
    if (is_skeleton)
      file_ = JoinWithSource(snapshot.table(), {partition, file.file_id}, std::move(file_));
    for (const Ledger::Entry& entry : snapshot.ledger().WrittenTo({partition, file.file_id})) {
      if (entry.stat->file_name != file.name) continue;
      if (entry.stat->checksum) RequireAsWritten(*bytes, *entry.stat, entry.write->time, unread);
      if (!is_skeleton) RequireColumnsOf(snapshot.timeline().ReadCommit(*entry.write), snapshot);
    }
  });
}

// A column that a file lacks reads as null, which is right only if it was added afterwards.
void BaseFile::RequireColumnsOf(const CommitMetadata& commit, const Snapshot& snapshot) const {
  const SchemaPtr present = file_->schema();
  std::vector<std::string> lacking =
      adapter_.StoredColumns(*snapshot.schema()->user)->field_names();
  std::erase_if(lacking, [&](const std::string& name) {
    return present->GetFieldIndex(name) >= 0 ||
           std::ranges::contains(snapshot.table().config.keys.partition_fields, name);
  });
  const std::string json = ValueOr(commit.extra, kSchemaKey);
  if (lacking.empty() || !commit.ChangesRows() || !json.starts_with('{')) return;
  const SchemaPtr written = KeepColumns(*TableSchema::FromAvro(json).user, lacking);
  if (written->num_fields() > 0) {
    Fail(ErrorKind::kCorrupt, "the file lacks the column {}, which its commit wrote",
         Quote(written->field(0)->name()));
  }
}

std::optional<Zones> BaseFile::ZonesOf(int row_group, const arrow::Field& column,
                                       Grain grain) const {
  const std::optional<std::string> name = adapter_.StoredName(column.name());
  if (!name) return std::nullopt;
  return Decoding(path_, ErrorKind::kCorrupt,
                  [&] { return file_->ZonesOf(row_group, *column.WithName(*name), grain); });
}

std::vector<BatchPtr> BaseFile::Read(const RowRange& rows, const SchemaPtr& columns) const {
  return Decoding(path_, ErrorKind::kCorrupt, [&] {
    std::vector<BatchPtr> batches = Drain(file_->Read(rows, *adapter_.StoredColumns(*columns)));
    for (BatchPtr& batch : batches) batch = adapter_.Adapt(batch, columns);
    return batches;
  });
}

BatchPtr BaseFile::Pick(int row_group, std::span<const std::int64_t> positions,
                        const SchemaPtr& columns) const {
  return Decoding(path_, ErrorKind::kCorrupt, [&] {
    return adapter_.Adapt(file_->Pick(row_group, positions, *adapter_.StoredColumns(*columns)),
                          columns);
  });
}

}  // namespace parka
