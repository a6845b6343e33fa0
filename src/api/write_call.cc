#include "api/write_call.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <set>
#include <utility>

#include <arrow/type.h>

#include "api/background.h"
#include "api/definition.h"
#include "api/sync_options.h"
#include "base/fail.h"
#include "base/text.h"
#include "catalog/sync.h"
#include "schema/alter.h"
#include "schema/evolve.h"
#include "services/clustering.h"
#include "services/compaction.h"
#include "services/indexing.h"
#include "services/maintenance.h"
#include "table/property_names.h"
#include "write/plan_rows.h"
#include "write/workers.h"

namespace parka {
namespace {

// A write that keeps losing holds the lock for a whole try, which it then cannot lose; unless that
// would keep the others waiting for long.
constexpr std::int64_t kTriesBeforeHoldingLock = 2;
constexpr std::int64_t kLongestHeldTryMs = 10'000;
constexpr std::int64_t kMostTriesLostToServices = 100;
constexpr std::chrono::seconds kCompactionPause(3);

// In version 6, Hudi 1.1 would apply the logs that are named after the plan to the newer base file.
bool RewritesUnderCompaction(const TableConfig& config, const WritePlan& plan) {
  return config.format.logs_named_by_slice &&
         std::ranges::any_of(plan.tasks, [](const PlannedTask& planned) {
           return planned.task.kind == WriteTask::Kind::kRewrite &&
                  !planned.task.pending_compaction.empty();
         });
}

// All that the staged rows depend on.
std::string BasisOf(const WriteContext& context) {
  const KeyScheme& scheme = context.scheme;
  Properties properties = context.table().config.properties;
  std::erase_if(properties, [](const auto& entry) { return IsAboutIndexes(entry.first); });
  return std::format("{} {} {} {} {} {} {}", FormatProperties(properties), scheme.is_global,
                     context.schema().user_json, scheme.keys.names_single_key,
                     scheme.keys.spells_timestamps, scheme.buckets ? scheme.buckets->count : 0,
                     scheme.buckets ? Join(scheme.buckets->fields, ",") : "");
}

void RequireFitting(const WriteContext& context, Operation operation) {
  const TableConfig& config = context.table().config;
  const WriteSettings& settings = context.settings;
  const bool is_insert = operation == Operation::kInsert || operation == Operation::kBulkInsert;
  if (config.keys.key_fields.empty() &&
      (operation == Operation::kUpsert || operation == Operation::kDelete ||
       (is_insert && settings.duplicates != Duplicates::kKeep))) {
    Fail(ErrorKind::kBadInput,
         "the table has no key columns to find rows by; use a plain insert, or update and delete "
         "with --where");
  }
  if (settings.merge && operation != Operation::kUpsert)
    Fail(ErrorKind::kBadInput, "a merge function is for an upsert");
  if (settings.is_non_blocking &&
      (!context.scheme.buckets || config.type != TableType::kMergeOnRead ||
       config.format.logs_named_by_slice)) {
    Fail(ErrorKind::kBadInput,
         "non-blocking concurrency needs a merge-on-read table of version 8 or 9 with a bucket "
         "index");
  }
}

}  // namespace

WriteCall::WriteCall(const Table& table, const WriteOptions& options)
    : table_(table),
      runtime_(table.runtime_),
      chosen_(options),
      options_(ResolveOptions(options, *runtime_.observer)),
      background_(table.background_.get()) {
  if (options_.settings.sets_bad_rows_aside) inference_ = Inference::kAllGoodRows;
}

WriteOutcome WriteCall::WriteRows(Operation operation, const Input& input) {
  if (operation != Operation::kDelete && HasRoomForTable(*runtime_.store, table_.path_)) {
    if (operation == Operation::kUpsert && ValueOr(options_.table, kKeyFieldsProperty).empty()) {
      Fail(ErrorKind::kBadInput,
           "{} is not a Hudi table; to create one, name its key columns with --key", table_.path_);
    }
    draft_ = DraftTable(table_.path_, runtime_, options_, chosen_.avro_schema, input);
  }
  return Retry([&](const SnapshotPtr& snapshot) {
    draft_ ? Stage(snapshot, snapshot->schema()->user, operation, input)
           : StageFor(snapshot, operation, input);
    return PlanRows(*context_, operation, staged_);
  });
}

WriteOutcome WriteCall::Write(const std::function<WritePlan(const WriteContext&)>& plan) {
  return Retry([&](SnapshotPtr snapshot) {
    if (!snapshot->schema()) Fail(ErrorKind::kBadInput, "{} has no columns yet", table_.path_);
    context_.emplace(std::move(snapshot), options_.settings);
    // Only whether there are buckets matters here.
    if (LooksBucketed(*context_->snapshot)) context_->scheme.buckets.emplace();
    return plan(*context_);
  });
}

WriteOutcome WriteCall::Alter(const std::vector<ColumnChange>& changes) {
  if (changes.empty())
    Fail(ErrorKind::kBadInput,
         "there is nothing to alter; give --add, --drop, --rename or --widen");
  return Write([&](const WriteContext& before) {
    altered_ = AlterColumns(*before.schema().user, changes, DefiningColumns(before.table().config));
    context_->snapshot = std::make_shared<const Snapshot>(
        before.snapshot->WithSchema(WithChangedColumns(before.schema(), *altered_)));
    return WritePlan{.operation = "ALTER_SCHEMA"};
  });
}

WriteOutcome WriteCall::Retry(const std::function<WritePlan(SnapshotPtr)>& plan) {
  std::int64_t lost_to_writers = 0;
  std::int64_t last_try_ms = 0;
  for (std::int64_t tries = 0;; ++tries) {
    Locking locking{options_.settings.lock_patience};
    if (std::exchange(awaits_compaction_, false)) {
      if (RunIdleCompactions({context_->table(), options_.settings, options_.services}).empty())
        runtime_.clock->Sleep(kCompactionPause);
    } else if (tries >= kTriesBeforeHoldingLock && last_try_ms < kLongestHeldTryMs) {
      locking.held = LockAndRepair(TableRoot::Open(table_.path_, runtime_), locking).lock;
    } else if (tries > 0) {
      // A random pause keeps the same writers from colliding again.
      runtime_.clock->Sleep(std::chrono::milliseconds(
          runtime_.random->Next() % (20U << std::min<std::int64_t>(tries - 1, 6))));
    }
    const std::int64_t start_ms = runtime_.clock->NowMs();
    auto committed = Try(plan, std::exchange(locking, {}));
    last_try_ms = runtime_.clock->NowMs() - start_ms;
    if (committed) {
      committed->result.rejected = staged_.rejected.rows();
      if (!chosen_.dry_run) Finish(*committed);
      return committed->result;
    }
    const Conflict& conflict = committed.error();
    lost_to_writers += conflict.is_from_service ? 0 : 1;
    if (lost_to_writers > options_.settings.conflict_retries ||
        tries - lost_to_writers > kMostTriesLostToServices)
      return std::unexpected(conflict);
    runtime_.observer->Notice(conflict.reason + "; trying again");
  }
}

std::expected<Committed, Conflict> WriteCall::Try(const std::function<WritePlan(SnapshotPtr)>& plan,
                                                  const Locking& locking) {
  const TableRoot table =
      draft_ ? *draft_ : OpenWithOptions(table_.path_, runtime_, options_, &given_);
  const auto timeline = table.LoadTimeline();
  WritePlan planned;
  try {
    planned = plan(std::make_shared<const Snapshot>(table, timeline));
    if (amend_) amend_(*context_->snapshot, planned);
  } catch (const Error&) {
    if (draft_ || (!table.WasUpgraded() && !MayHaveLostFiles(*timeline, *table.LoadTimeline())))
      throw;
    return std::unexpected(Conflict{"files that this write needs have been removed", true});
  }
  if (chosen_.dry_run) return Committed{{.rows = planned.counts}};
  // The table is created only now, so that bad input creates nothing.
  if (std::exchange(draft_, std::nullopt)) {
    table.CreateIfAbsent();
    if (TableRoot::Open(table.path, runtime_).config.properties != table.config.properties)
      return std::unexpected(Conflict{"another writer has created the table", true});
  }
  if (ApplyIndexSettings({table, options_.settings, options_.services, false, locking.held}))
    return std::unexpected(Conflict{"the indexes have changed", true});
  awaits_compaction_ = RewritesUnderCompaction(table.config, planned);
  if (awaits_compaction_)
    return std::unexpected(Conflict{"a pending compaction must finish first", true});
  RecordWhatJavaNeeds(locking);
  return CommitPlan(*context_, std::move(planned), locking, altered_);
}

// Spark's writers take their options from the properties too.
void WriteCall::RecordWhatJavaNeeds(const Locking& locking) const {
  const TableConfig& config = context_->table().config;
  Properties missing;
  if (altered_ && !config.Flag(kSchemaOnReadProperty)) missing[kSchemaOnReadProperty] = "true";
  // The rows that this was learnt from may one day all be deleted.
  if (!config.format.names_single_complex_key && context_->scheme.keys.names_single_key &&
      config.HasOneFieldComplexKey() && !config.properties.contains(kBareKeyProperty))
    missing[kBareKeyProperty] = "false";
  if (missing.empty()) return;
  const auto lock = locking.Lock(context_->table());
  const TableRoot table = TableRoot::Open(table_.path_, runtime_);
  missing.insert_range(table.config.properties);
  table.ReplaceProperties(missing);
}

void WriteCall::Finish(const Committed& committed) {
  const Snapshot& snapshot = *context_->snapshot;
  if (!altered_ && snapshot.schema() != snapshot.committed_schema()) {
    runtime_.observer->Notice(
        "the schema has changed: " +
        DescribeWidening(*snapshot.committed_schema()->user, *snapshot.schema()->user));
  }
  if (altered_)
    runtime_.observer->Notice(
        "Spark's readers of this table need hoodie.schema.on.read.enable=true, or they match "
        "columns by name");
  const auto call = [&](const std::function<void()>& callback) {
    try {
      callback();
    } catch (const std::exception& error) {
      runtime_.observer->Notice(
          std::format("the write stands, but its callback failed: {}", error.what()));
    }
  };
  if (options_.callback) call([&] { PostCommit(*options_.callback, snapshot.table(), committed); });
  if (chosen_.on_commit) call([&] { chosen_.on_commit(committed.result); });

  std::set<std::string> written;
  for (const WriteStat& stat : committed.commit.stats) written.insert(stat.group.partition);
  for (const FileGroupId& group : committed.commit.replaced) written.insert(group.partition);
  staged_.key_hashes.clear();  // The services need the memory.
  if (!options_.settings.erases) staged_.piles.clear();
  const ServiceContext services{snapshot.table(), options_.settings, options_.services};
  const std::optional<SyncSettings> sync = SyncIfEnabled(chosen_.hudi);
  background_ != nullptr ? background_->Notify(services, written, sync)
                         : MaintainAfterWrite(services, written);
  if (background_ == nullptr && sync) SyncAfterWrite(snapshot.table(), *sync);
}

void WriteCall::StageFor(SnapshotPtr snapshot, Operation operation, const Input& input) {
  RequireWritable(snapshot->table());
  if (!snapshot->schema()) {  // Java has created the table, and written nothing to it.
    TableRoot table = snapshot->table();
    table.config.properties[kCreateSchemaProperty] =
        FirstSchema(table, chosen_.avro_schema, input, options_.settings.sets_bad_rows_aside)
            .user_json;
    snapshot = std::make_shared<const Snapshot>(table, table.LoadTimeline());
  }
  RequireUsableFields(snapshot->table().config, *snapshot->schema());
  if (operation == Operation::kDelete || chosen_.avro_schema) {
    Stage(snapshot,
          operation == Operation::kDelete ? snapshot->schema()->user
                                          : ColumnsFor(*snapshot, *chosen_.avro_schema),
          operation, input);
    return;
  }
  const SchemaPtr columns = ColumnsFor(*snapshot, input, inference_, options_.settings);
  try {
    Stage(snapshot, columns, operation, input);
  } catch (const Error& error) {
    // Text mostly fits, so it gets a pass for its types only once it has not.
    if (error.kind() != ErrorKind::kBadInput || inference_ != Inference::kDeclaredTypes) throw;
    inference_ = Inference::kAllRows;
    const SchemaPtr inferred = ColumnsFor(*snapshot, input, inference_, options_.settings);
    if (inferred->Equals(*columns)) throw;
    Stage(snapshot, inferred, operation, input);
  }
}

void WriteCall::Stage(const SnapshotPtr& snapshot, const SchemaPtr& columns, Operation operation,
                      const Input& input) {
  const TableSchema& known = *snapshot->schema();
  WriteContext& context = context_.emplace(
      columns->Equals(*known.user) ? snapshot
                                   : std::make_shared<const Snapshot>(
                                         snapshot->WithSchema(WithChangedColumns(known, *columns))),
      options_.settings);
  context.scheme = LearnKeyScheme(*snapshot, context.rule, given_);
  context.settings.sort_by = ResolveSortColumns(context.schema(), context.settings.sort_by);
  RequireFitting(context, operation);
  // The record index would lose sight of one of the two rows.
  if (context.scheme.uses_record_index && !context.scheme.keys.key_fields.empty() &&
      context.settings.duplicates == Duplicates::kKeep)
    context.settings.duplicates = Duplicates::kFail;
  if (BasisOf(context) == staged_for_) return;

  staged_ = {};
  staged_for_.clear();
  staged_ = context.workers().Stage(context, operation, input.sources());
  staged_for_ = BasisOf(context);
  if (chosen_.on_rejects) chosen_.on_rejects(*ToReader(RejectedSchema(), staged_.rejected.Read()));
}

}  // namespace parka
