#include "parka/table.h"

#include <set>

#include <arrow/type.h>

#include "base/fail.h"
#include "scan/scan.h"
#include "storage/files.h"

namespace parka {
namespace {

std::shared_ptr<arrow::RecordBatchReader> ReadPlan(ScanPlan plan, const Selection& selection) {
  const SchemaPtr columns = SelectColumns(*plan.snapshot, selection);
  return ToReader(columns, Scan(std::move(plan), columns));
}

RowCounts CountRows(const CommitMetadata& commit) {
  RowCounts counts;
  for (const WriteStat& stat : commit.stats) {
    counts.inserted += stat.inserts;
    counts.updated += stat.updates;
    counts.deleted += stat.deletes;
  }
  return counts;
}

}  // namespace

Table::Table(const std::string& path, Runtime runtime)
    : path_(AbsolutePath(path)), runtime_(std::move(runtime)) {}

std::shared_ptr<arrow::RecordBatchReader> Table::Read(const ReadOptions& options) const {
  return ReadPlan(PlanRead(TableRoot::Open(path_, runtime_), options), options.select);
}

std::shared_ptr<arrow::RecordBatchReader> Table::Changes(const ChangesOptions& options) const {
  return ReadPlan(PlanChanges(TableRoot::Open(path_, runtime_), options), options.select);
}

std::vector<TimelineEntry> Table::History() const {
  const auto timeline = TableRoot::Open(path_, runtime_).LoadTimeline();
  std::vector<TimelineEntry> entries;
  for (const Instant& instant : timeline->instants()) {
    TimelineEntry& entry =
        entries.emplace_back(instant.time, std::string(ActionName(instant.action)),
                             std::string(StateName(instant.state)));
    if (!instant.IsCompleted()) continue;
    entry.completed = instant.completed;
    if (!instant.IsWrite()) continue;
    const CommitMetadata& commit = timeline->ReadCommit(instant);
    entry.operation = commit.operation;
    entry.rows = commit.ChangesRows() ? CountRows(commit) : RowCounts();
  }
  return entries;
}

TableInfo Table::Info() const {
  const TableRoot table = TableRoot::Open(path_, runtime_);
  const Snapshot snapshot(table, table.LoadTimeline());
  const TableConfig& config = table.config;
  TableInfo info{.name = config.name,
                 .type = config.type,
                 .version = config.version,
                 .key = config.keys.key_fields,
                 .order_by = config.ordering_fields,
                 .partition_by = config.keys.partition_fields,
                 .schema = SelectColumns(snapshot, {})};
  for (const Instant* write : snapshot.timeline().Writes()) {
    ++info.commits;
    info.latest_instant = write->time;
    info.latest_completed = std::max(info.latest_completed.value_or(""), write->completed);
  }
  std::set<std::string> partitions;
  for (const FileSlice& slice : snapshot.Slices(ListTable(table))) {
    if (!slice.group.partition.empty()) partitions.insert(slice.group.partition);
    info.base_files += slice.base ? 1 : 0;
    info.log_files += std::ssize(slice.logs);
    info.bytes += slice.Bytes();
  }
  info.partitions = std::ssize(partitions);
  return info;
}

}  // namespace parka
