#include "write/write.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "base/parallel.h"
#include "base/text.h"
#include "table/property_names.h"
#include "txn/transaction.h"
#include "write/write_plan.h"

namespace parka {
namespace {

// Neither the index type nor the number of buckets is a property of the table.
bool LooksBucketed(const Snapshot& snapshot) {
  const Ledger& ledger = snapshot.ledger();
  return snapshot.table().store().Stat(snapshot.table().MetaPath(".bucket_index")) ||
         std::ranges::any_of(ledger.Partitions(), [&](const std::string& partition) {
           return std::ranges::all_of(ledger.GroupsIn(partition), IsBucketFileId);
         });
}

// Empty if there is none.
std::string FindUnwritableFeature(const Snapshot& snapshot) {
  const TableConfig& config = snapshot.table().config;
  const std::string& generator = config.key_generator;
  const int first_version =
      ParseNumber<int>(ValueOr(config.properties, "hoodie.table.initial.version"))
          .value_or(config.version);
  if (!config.format.is_writable) return std::format("table version {}", config.version);
  if (generator != "SIMPLE" && generator != "COMPLEX" && generator != "NON_PARTITION")
    return "the key generator " + Printable(generator);
  if (config.keys.key_fields.empty()) return "generated keys";
  if (config.keys.names_single_key && config.keys.key_fields.size() == 1 &&
      first_version != config.version) {
    return "a complex key of one field from an older table version, whose spelling is not recorded";
  }
  if (Lower(ValueOr(config.properties, "hoodie.table.base.file.format", "parquet")) != "parquet")
    return "base files other than Parquet";
  if (!config.has_meta_values) return "hoodie.populate.meta.fields=false";
  for (const char* flag :
       {"hoodie.table.cdc.enabled", kDropPartitionColumnsProperty,
        "hoodie.partition.metafile.use.base.format",
        "hoodie.datasource.write.slash.separated.date.partitioning",
        "hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled"}) {
    if (config.Flag(flag)) return std::format("{}=true", flag);
  }
  if (snapshot.schema_history() != nullptr) return "schema-on-read";
  if (ResolveMergeRule(config).fill != Fill::kNothing) return "a partial update mode";
  return LooksBucketed(snapshot) ? "a bucket index" : "";
}

const char* OperationName(Operation operation) {
  if (operation == Operation::kDelete) return "DELETE";
  return operation == Operation::kInsert ? "INSERT" : "UPSERT";
}

std::vector<WriteStat> RunTasks(const Snapshot& snapshot, const MergeRule& rule,
                                const WriteSettings& settings, const std::string& instant,
                                const std::vector<PlannedTask>& tasks, const StagedRows& staged) {
  // The longest go first, so that no core is left alone with one at the end.
  std::vector<std::size_t> order(tasks.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
    const WriteTask& task = tasks[i].task;
    return std::pair(task.kind == WriteTask::Kind::kRewrite ? task.slice.Bytes() : 0,
                     task.inserts + task.updates);
  });

  const Runtime& runtime = snapshot.table().runtime;
  runtime.observer->StartStage("Writing files", std::ssize(tasks));
  std::vector<WriteStat> stats(tasks.size());
  ParallelFor(*runtime.executor, tasks.size(), [&](std::size_t i) {
    const PlannedTask& planned = tasks[order[i]];
    stats[order[i]] = RunWriteTask(snapshot, rule, settings, instant, planned.task,
                                   DataFor(planned, *snapshot.schema(), staged));
    runtime.observer->Advance(1);
  });
  return stats;
}

}  // namespace

void RequireWritable(const Snapshot& snapshot) {
  RefuseMetadataTable(snapshot.table());
  if (const std::string feature = FindUnwritableFeature(snapshot); !feature.empty()) {
    Fail(ErrorKind::kUnsupported, "{} uses {}; Parka reads such tables, but does not write to them",
         snapshot.table().path, feature);
  }
}

std::expected<WriteResult, Conflict> WriteStaged(const SnapshotPtr& snapshot, const MergeRule& rule,
                                                 const WriteSettings& settings, Operation operation,
                                                 const StagedRows& staged) {
  WritePlan plan = PlanWrite(*snapshot, rule, settings, operation, staged);
  auto txn = Transaction::Begin(snapshot, std::move(plan.footprint), settings.lock_patience);
  if (!txn) return std::unexpected(txn.error());

  CommitMetadata commit{.operation = OperationName(operation),
                        .extra = {{kSchemaKey, snapshot->schema()->user_json}}};
  try {
    commit.stats = RunTasks(*snapshot, rule, settings, txn->time(), plan.tasks, staged);
  } catch (const std::exception&) {
    try {
      txn->Abort();
    } catch (const Error& error) {
      snapshot->table().runtime.observer->Notice(
          std::format("the next write will finish the rollback: {}", error.what()));
    }
    throw;
  }

  return txn->Commit(commit).transform([&](const std::string& completed) {
    WriteResult result{txn->time(), completed, plan.counts, std::ssize(commit.stats)};
    for (const WriteStat& stat : commit.stats) result.bytes_written += stat.bytes;
    return result;
  });
}

}  // namespace parka
