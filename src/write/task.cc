#include "write/task.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "slice/base_file_writer.h"
#include "slice/log_writer.h"
#include "slice/meta_columns.h"
#include "slice/slice_reader.h"
#include "storage/files.h"
#include "txn/markers.h"

namespace parka {
namespace {

KeysPtr KeysIn(const arrow::RecordBatch& stamped) {
  return std::static_pointer_cast<arrow::StringArray>(stamped.GetColumnByName(kRecordKeyColumn));
}

// Puts each changed row in the place of the first stored row with its key, and drops the others.
class Replacer {
 public:
  Replacer(std::vector<BatchPtr> rows, const arrow::StringArray& deleted_keys)
      : rows_(std::move(rows)), index_(CountRows(rows_) + deleted_keys.length()) {
    for (std::uint32_t batch = 0; batch < rows_.size(); ++batch) {
      Index(*KeysIn(*rows_[batch]));
      for (std::uint32_t row = 0; row < rows_[batch]->num_rows(); ++row)
        unplaced_.emplace_back(RowRef{batch, row});
    }
    Index(deleted_keys);
    unplaced_.resize(index_.size());
  }

  BatchPtr Apply(const BatchPtr& stored) {
    std::vector<Patch::Edit> edits;
    for (const KeyIndex::Hit hit : index_.Find(*KeysIn(*stored))) {
      edits.push_back({hit.row, std::exchange(unplaced_[hit.id], std::nullopt)});
    }
    return ApplyEdits(stored, 0, edits, rows_);
  }

  BatchStream Unplaced(const SchemaPtr& schema) const {
    RowRuns rest;
    for (const std::optional<RowRef>& ref : unplaced_) {
      if (ref) rest.Add(*ref);
    }
    return GatherStream(schema, rows_, rest);
  }

 private:
  static std::int64_t CountRows(const std::vector<BatchPtr>& batches) {
    std::int64_t rows = 0;
    for (const BatchPtr& batch : batches) rows += batch->num_rows();
    return rows;
  }

  void Index(const arrow::StringArray& keys) {
    std::vector<std::uint32_t> ids(keys.length());
    index_.Insert(keys, 0, ids);
  }

  std::vector<BatchPtr> rows_;
  KeyIndex index_;
  std::vector<std::optional<RowRef>> unplaced_;  // By id.
};

void ForEachBatch(const SliceReader& reader, Executor& executor,
                  const std::function<void(const BatchPtr&)>& take) {
  ReadAhead<std::vector<BatchPtr>> ahead(executor);
  for (std::size_t next = 0; next < reader.parts() || !ahead.empty();) {
    while (next < reader.parts() && !ahead.full())
      ahead.Push([&reader, part = next++] { return reader.Read(part); });
    for (const BatchPtr& batch : ahead.Pop()) take(batch);
  }
}

void WriteBaseFile(const Snapshot& snapshot, const MergeRule& rule, const WriteSettings& settings,
                   const WriteTask& task, const TaskData& data, BatchStream new_rows,
                   WriteStat& stat) {
  const TableRoot& table = snapshot.table();
  const SchemaPtr columns = StampedSchema(*snapshot.schema());
  const SliceReader stored(snapshot, rule, task.slice, columns);
  BaseFileWriter writer(table.store(), table.DataPath(stat.group.partition, stat.file_name),
                        stat.group.partition, *snapshot.schema(), settings.compression,
                        stored.MostRows() + task.inserts);

  std::optional<Replacer> replacer;
  if (task.kind == WriteTask::Kind::kRewrite) {
    replacer.emplace(task.replaces_by_key ? Drain(new_rows) : std::vector<BatchPtr>(),
                     *data.deleted_keys);
    ForEachBatch(stored, *table.runtime.executor,
                 [&](const BatchPtr& batch) { writer.Write(*replacer->Apply(batch)); });
    if (task.replaces_by_key) new_rows = replacer->Unplaced(columns);
    stat.previous_instant = task.slice.FirstInstant();
  }
  while (const BatchPtr batch = new_rows()) writer.Write(*batch);
  writer.Publish(stat);
}

void WriteLog(const Snapshot& snapshot, const MergeRule& rule, const std::string& instant,
              const TaskData& data, const BatchStream& new_rows, WriteStat& stat) {
  const TableRoot& table = snapshot.table();
  LogWriter writer(table.store(), table.DataPath(stat.group.partition, stat.file_name), stat.group,
                   *snapshot.schema(), instant);
  while (const BatchPtr batch = new_rows()) writer.WriteRows(*batch);
  if (data.deleted_keys->length() > 0) {
    const bool as_long =
        !rule.ordering_fields.empty() &&
        FindField(*snapshot.schema()->user, rule.ordering_fields[0])->type()->byte_width() == 8;
    writer.WriteDeletes(*data.deleted_keys, *data.deleted_ordering, as_long);
  }
  writer.Publish(stat);
  stat.rows = stat.inserts + stat.updates;
  stat.previous_instant = instant;
}

// Java knows a folder for a partition by this file.
void EnsurePartitionMetadata(const TableRoot& table, const std::string& partition,
                             const std::string& instant) {
  const std::string path = table.DataPath(partition, kPartitionMetadataFile);
  if (table.store().Stat(path)) return;
  const auto depth = partition.empty() ? 0 : 1 + std::ranges::count(partition, '/');
  PutIfAbsent(
      table.store(), path,
      FormatProperties({{"commitTime", instant}, {"partitionDepth", std::to_string(depth)}}));
}

}  // namespace

WriteStat RunWriteTask(const Snapshot& snapshot, const MergeRule& rule,
                       const WriteSettings& settings, const std::string& instant,
                       const WriteTask& task, const TaskData& data) {
  if (task.version != WriteTask::kVersion)
    Fail(ErrorKind::kUnsupported, "write task version {} is unknown", task.version);
  const FileGroupId& group = task.slice.group;
  const bool is_log = task.kind == WriteTask::Kind::kAppend;
  WriteStat stat{.group = group,
                 .file_name = (is_log ? LogFileName : BaseFileName)(
                     group.file_id, WriteToken(task.number, task.attempt), instant),
                 .is_log = is_log,
                 .inserts = task.inserts,
                 .updates = task.updates,
                 .deletes = data.deleted_keys->length()};

  WriteMarker(snapshot.table(), instant, group.partition, stat.file_name,
              task.kind == WriteTask::Kind::kRewrite ? MarkerKind::kMerge : MarkerKind::kCreate);
  if (task.kind == WriteTask::Kind::kCreate)
    EnsurePartitionMetadata(snapshot.table(), group.partition, instant);

  Stamper stamper(*snapshot.schema(), instant, task.number);
  const BatchStream new_rows = [&] {
    const BatchPtr keyed = data.keyed_rows();
    return keyed ? stamper.Stamp(*keyed) : nullptr;
  };
  if (is_log) {
    WriteLog(snapshot, rule, instant, data, new_rows, stat);
  } else {
    WriteBaseFile(snapshot, rule, settings, task, data, new_rows, stat);
  }
  return stat;
}

}  // namespace parka
