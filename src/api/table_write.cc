#include <algorithm>

#include <arrow/type.h>

#include "api/definition.h"
#include "api/hudi_options.h"
#include "base/fail.h"
#include "parka/table.h"
#include "table/property_names.h"
#include "write/write.h"

namespace parka {
namespace {

// One call of Upsert(), Insert() or Delete(), through as many tries as conflicts take.
class WriteCall {
 public:
  WriteCall(const std::string& path, const Runtime& runtime, Operation operation,
            const Input& input, const WriteOptions& options)
      : path_(path),
        runtime_(runtime),
        operation_(operation),
        input_(input),
        avro_schema_(options.avro_schema),
        options_(ResolveOptions(options, *runtime.observer)) {}

  WriteOutcome Run() {
    for (std::int64_t tries = 0;; ++tries) {
      const SnapshotPtr snapshot = Prepare();
      const MergeRule rule = ResolveMergeRule(snapshot->table().config);
      WriteOutcome outcome = WriteStaged(snapshot, rule, options_.settings, operation_, staged_);
      if (outcome || tries == options_.settings.conflict_retries) return outcome;
      runtime_.observer->Notice(outcome.error().reason + "; trying again");
      // A random pause keeps the same writers from colliding again.
      const std::uint64_t longest_ms = 20U << std::min<std::int64_t>(tries, 6);
      runtime_.clock->Sleep(std::chrono::milliseconds(runtime_.random->Next() % longest_ms));
    }
  }

 private:
  // Leaves the rows staged for the snapshot that it returns.
  SnapshotPtr Prepare() {
    if (operation_ != Operation::kDelete && HasRoomForTable(*runtime_.store, path_)) {
      // The rows are checked first, so that bad input creates nothing.
      const TableRoot draft = DraftTable(path_, runtime_, options_.table, avro_schema_, input_);
      Stage(draft, TableSchema::FromAvro(draft.config.properties.at(kCreateSchemaProperty)));
      // If another writer was first, the checks below hold us to its table.
      draft.CreateIfAbsent();
    }
    TableRoot table = TableRoot::Open(path_, runtime_);
    RequireSameDefinition(table.config, options_.table);
    auto snapshot = std::make_shared<const Snapshot>(table, table.LoadTimeline());
    RequireWritable(*snapshot);
    if (!snapshot->schema()) {  // Java has created the table, and written nothing to it.
      table.config.properties[kCreateSchemaProperty] =
          ChooseSchema(table, avro_schema_, input_).user_json;
      snapshot = std::make_shared<const Snapshot>(table, table.LoadTimeline());
    }
    if (avro_schema_) RequireSameSchema(*snapshot->schema(), *avro_schema_);
    RequireUsableFields(table.config, *snapshot->schema());
    Stage(table, *snapshot->schema());
    return snapshot;
  }

  void Stage(const TableRoot& table, const TableSchema& schema) {
    auto basis = std::pair(table.config.properties, schema.user_json);
    if (basis == staged_for_) return;
    staged_ = {};
    staged_ =
        StageRows(table, schema, ResolveMergeRule(table.config), operation_, input_.sources());
    staged_for_ = std::move(basis);
  }

  const std::string& path_;
  const Runtime& runtime_;
  Operation operation_;
  const Input& input_;
  const std::optional<std::string>& avro_schema_;
  ResolvedOptions options_;
  StagedRows staged_;
  std::pair<Properties, std::string> staged_for_;
};

}  // namespace

WriteOutcome Table::Upsert(const Input& rows, const WriteOptions& options) const {
  return WriteCall(path_, runtime_, Operation::kUpsert, rows, options).Run();
}

WriteOutcome Table::Insert(const Input& rows, const WriteOptions& options) const {
  return WriteCall(path_, runtime_, Operation::kInsert, rows, options).Run();
}

WriteOutcome Table::Delete(const Input& keys, const WriteOptions& options) const {
  return WriteCall(path_, runtime_, Operation::kDelete, keys, options).Run();
}

}  // namespace parka
