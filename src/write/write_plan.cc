#include "write/write_plan.h"

#include <algorithm>
#include <set>

#include <arrow/array.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "schema/column_builder.h"
#include "slice/meta_columns.h"
#include "write/file_sizing.h"

namespace parka {
namespace {

struct PartitionPlan {
  std::string partition;
  std::vector<FileSlice> slices;
  PartitionChanges changes;
};

// The groups that table services have planned to read.
struct PendingServices {
  explicit PendingServices(const Timeline& timeline) {
    for (const Instant& instant : timeline.instants()) {
      if (instant.IsCompleted() || !instant.IsWrite() || instant.action < Action::kReplaceCommit)
        continue;
      const bool is_compaction =
          instant.action == Action::kCompaction || instant.action == Action::kLogCompaction;
      (is_compaction ? compacting : clustering).insert_range(timeline.ReadServicePlan(instant));
    }
  }

  std::set<FileGroupId> compacting;
  std::set<FileGroupId> clustering;
};

class Planner {
 public:
  Planner(const Snapshot& snapshot, const MergeRule& rule, const WriteSettings& settings,
          Operation operation, const StagedRows& staged)
      : snapshot_(snapshot),
        rule_(rule),
        settings_(settings),
        staged_(staged),
        is_insert_(operation == Operation::kInsert),
        pending_(snapshot.timeline()) {}

  WritePlan Plan() {
    std::vector<PartitionPlan> partitions = TouchedPartitions();
    const Fold in_any_partition(staged_.versions, staged_.in_any_partition);
    runtime().observer->StartStage("Finding keys", std::ssize(partitions));
    ParallelFor(*runtime().executor, partitions.size(), [&](std::size_t i) {
      Settle(partitions[i], in_any_partition);
      runtime().observer->Advance(1);
    });

    const double row_bytes = EstimateRowBytes(staged_, settings_);
    for (PartitionPlan& partition : partitions) AddTasks(partition, row_bytes, partitions.size());
    RowCounts& counts = plan_.counts;
    counts.skipped =
        std::max<std::int64_t>(0, staged_.rows - counts.inserted - counts.updated - counts.deleted);
    plan_.footprint.missed_everywhere = staged_.in_any_partition.rows() > 0;
    return std::move(plan_);
  }

 private:
  const Runtime& runtime() const { return snapshot_.table().runtime; }

  std::vector<PartitionPlan> TouchedPartitions() const {
    std::set<std::string> names;
    for (const auto& [partition, rows] : staged_.by_partition) names.insert(partition);
    if (staged_.in_any_partition.rows() > 0) {
      for (const FileSlice& slice : snapshot_.Slices(ListTable(snapshot_.table())))
        names.insert(slice.group.partition);
    }
    std::vector<PartitionPlan> partitions;
    partitions.reserve(names.size());
    for (const std::string& name : names) partitions.push_back({name});
    return partitions;
  }

  void Settle(PartitionPlan& plan, const Fold& in_any_partition) const {
    plan.slices = snapshot_.Slices(ListPartition(snapshot_.table(), plan.partition));
    const auto own = staged_.by_partition.find(plan.partition);
    if (own == staged_.by_partition.end()) {
      plan.changes = SettleKeys(in_any_partition, Locate(plan.slices, in_any_partition));
      return;
    }
    RowRuns rows = own->second;
    rows.Add(staged_.in_any_partition);  // Among deletes, the order makes no difference.
    const bool has_logs = std::ranges::any_of(
        plan.slices, [](const FileSlice& slice) { return !slice.logs.empty(); });
    if (is_insert_ && !has_logs && !settings_.combines_inserts) {
      plan.changes = SettleInserts(staged_.versions, rows, nullptr,
                                   std::vector<std::vector<KeyMatch>>(plan.slices.size()));
      return;
    }
    const Fold incoming(staged_.versions, rows);
    const auto matches = Locate(plan.slices, incoming);
    plan.changes = is_insert_ && !settings_.combines_inserts
                       ? SettleInserts(staged_.versions, rows, &incoming, matches)
                       : SettleKeys(incoming, matches);
  }

  std::vector<std::vector<KeyMatch>> Locate(const std::vector<FileSlice>& slices,
                                            const Fold& incoming) const {
    std::vector<std::vector<KeyMatch>> matches(slices.size());
    ParallelFor(*runtime().executor, slices.size(), [&](std::size_t i) {
      matches[i] = LocateKeys(snapshot_, rule_, slices[i], incoming,
                              is_insert_ ? Search::kDeletedKeys : Search::kAllKeys);
    });
    return matches;
  }

  bool MustRewrite(const FileSlice& slice, const GroupChanges& changes) const {
    // The compaction will drop a deleted key from the base file, and Java does not look in logs.
    const bool revives_under_compaction =
        changes.inserts > 0 && pending_.compacting.contains(slice.group);
    return !changes.empty() && (snapshot_.table().config.type == TableType::kCopyOnWrite ||
                                changes.needs_rewrite || revives_under_compaction);
  }

  void AddTasks(PartitionPlan& plan, double row_bytes, std::size_t partitions) {
    std::vector<GroupChanges>& groups = plan.changes.groups;
    std::vector<TopUpCandidate> candidates;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const FileSlice& slice = plan.slices[i];
      groups[i].needs_rewrite = MustRewrite(slice, groups[i]);
      if (pending_.compacting.contains(slice.group) || pending_.clustering.contains(slice.group))
        continue;
      candidates.push_back({i, slice.Bytes(), groups[i].needs_rewrite});
    }
    // New keys go into base files, since Java's indexes do not look in logs.
    for (const Placement& placement :
         PlaceNewRows(plan.changes.new_rows, row_bytes, candidates, partitions, settings_)) {
      if (!placement.slice)
        plan.slices.push_back({.group = {plan.partition, NewFileId(*runtime().random)}});
      GroupChanges& group = placement.slice ? groups[*placement.slice] : groups.emplace_back();
      group.rows.Add(placement.rows);
      group.inserts += placement.rows.rows();
      group.needs_rewrite = true;
    }
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (groups[i].was_matched || !groups[i].empty())
        plan_.footprint.groups.insert(plan.slices[i].group);
      if (!groups[i].empty()) AddTask(std::move(plan.slices[i]), std::move(groups[i]));
    }
    if (plan.changes.missed_a_key && !is_insert_) plan_.footprint.missed_in.insert(plan.partition);
    plan_.counts.inserted += plan.changes.counts.inserted;
    plan_.counts.updated += plan.changes.counts.updated;
    plan_.counts.deleted += plan.changes.counts.deleted;
  }

  void AddTask(FileSlice slice, GroupChanges changes) {
    if (pending_.clustering.contains(slice.group)) {
      Fail(ErrorKind::kUnsupported,
           "file group {} awaits clustering, which would lose changes to it; run or cancel that "
           "plan first",
           slice.group.file_id);
    }
    using enum WriteTask::Kind;
    const WriteTask::Kind kind = changes.needs_rewrite ? kRewrite : kAppend;
    WriteTask task{.kind = slice.empty() ? kCreate : kind,
                   .number = static_cast<int>(plan_.tasks.size()),
                   .slice = std::move(slice),
                   .replaces_by_key = !is_insert_,
                   .inserts = changes.inserts,
                   .updates = changes.rows.rows() - changes.inserts};
    plan_.tasks.push_back({std::move(task), std::move(changes)});
  }

  const Snapshot& snapshot_;
  const MergeRule& rule_;
  const WriteSettings& settings_;
  const StagedRows& staged_;
  bool is_insert_;
  PendingServices pending_;
  WritePlan plan_;
};

}  // namespace

WritePlan PlanWrite(const Snapshot& snapshot, const MergeRule& rule, const WriteSettings& settings,
                    Operation operation, const StagedRows& staged) {
  return Planner(snapshot, rule, settings, operation, staged).Plan();
}

TaskData DataFor(const PlannedTask& planned, const TableSchema& schema, const StagedRows& staged) {
  ColumnBuilder keys(arrow::utf8());
  ColumnBuilder ordering(arrow::int64());
  for (const GroupChanges::Delete& removal : planned.changes.deletes) {
    keys.AppendBytes(staged.versions[removal.key.batch].keys->GetView(removal.key.row));
    removal.stored_ordering ? ordering.AppendValue(*removal.stored_ordering)
                            : ordering.AppendNull();
  }
  return {GatherStream(KeyedSchema(schema), staged.batches, planned.changes.rows),
          std::static_pointer_cast<arrow::StringArray>(keys.Finish()),
          std::static_pointer_cast<arrow::Int64Array>(ordering.Finish())};
}

}  // namespace parka
