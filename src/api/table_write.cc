#include <map>

#include "api/definition.h"
#include "api/write_call.h"
#include "base/fail.h"
#include "base/text.h"
#include "parka/table.h"
#include "table/property_names.h"
#include "write/plan_edits.h"

namespace parka {
namespace {

// One properties file may serve several commands, but its operation must not be passed over.
WriteOutcome WriteRows(const Table& table, Operation operation, const Input& rows,
                       const WriteOptions& options) {
  const std::map<Operation, std::string> names = {
      {Operation::kUpsert, "upsert"},
      {Operation::kInsert, "insert"},
      {Operation::kBulkInsert, "bulk_insert"},
      {Operation::kOverwrite, "insert_overwrite"},
      {Operation::kOverwriteAll, "insert_overwrite_table"}};
  WriteCall call(table, options);
  ResolvedOptions& resolved = call.options();
  if (operation == Operation::kInsert && (options.bulk || resolved.operation == "bulk_insert"))
    operation = Operation::kBulkInsert;
  if (!resolved.operation.empty() && resolved.operation != names.at(operation)) {
    Fail(ErrorKind::kBadInput, "hoodie.datasource.write.operation is {}, but this command's is {}",
         resolved.operation, names.at(operation));
  }
  if (operation == Operation::kBulkInsert && resolved.settings.sort_by.empty())
    resolved.settings.sort_by = resolved.bulk_sort_by;
  return call.WriteRows(operation, rows);
}

}  // namespace

WriteOutcome Table::Upsert(const Input& rows, const WriteOptions& options) const {
  return WriteRows(*this, Operation::kUpsert, rows, options);
}

WriteOutcome Table::Insert(const Input& rows, const WriteOptions& options) const {
  return WriteRows(*this, Operation::kInsert, rows, options);
}

WriteOutcome Table::Overwrite(const Input& rows, const WriteOptions& options) const {
  return WriteRows(*this, Operation::kOverwrite, rows, options);
}

WriteOutcome Table::OverwriteAll(const Input& rows, const WriteOptions& options) const {
  return WriteRows(*this, Operation::kOverwriteAll, rows, options);
}

WriteOutcome Table::Import(const Input& rows, const WriteOptions& options) const {
  // An import that died may have left the table without a commit.
  if (!HasRoomForTable(*runtime_.store, path_)) {
    if (!runtime_.store->Stat(path_ + "/.hoodie"))
      Fail(ErrorKind::kBadInput, "{} is not empty; an import copies the rows into a new folder",
           path_);
    if (Info().commits > 0)
      Fail(ErrorKind::kBadInput, "{} is a table already; add to it with upsert or insert", path_);
  }
  WriteCall call(*this, options);
  ResolvedOptions& resolved = call.options();
  if (!resolved.table.contains(kPartitionFieldsProperty) && !rows.FolderColumns().empty()) {
    resolved.table.insert({{kPartitionFieldsProperty, Join(rows.FolderColumns(), ",")},
                           {kHiveStyleProperty, "true"}});
  }
  resolved.settings.combines_inserts = true;
  return call.WriteRows(Operation::kBulkInsert, rows);
}

WriteOutcome Table::Delete(const Input& keys, const WriteOptions& options) const {
  return WriteCall(*this, options).WriteRows(Operation::kDelete, keys);
}

WriteOutcome Table::DeleteWhere(const std::string& where, const WriteOptions& options) const {
  return WriteCall(*this, options).Write([&](const WriteContext& context) {
    return PlanRowEdit(context, where, {});
  });
}

WriteOutcome Table::Update(const std::vector<Assignment>& set, const std::string& where,
                           const WriteOptions& options) const {
  if (set.empty()) Fail(ErrorKind::kBadInput, "an update needs a column to set");
  return WriteCall(*this, options).Write([&](const WriteContext& context) {
    return PlanRowEdit(context, where, set);
  });
}

WriteOutcome Table::DeletePartitions(const std::vector<std::string>& partitions,
                                     const WriteOptions& options) const {
  return WriteCall(*this, options).Write([&](const WriteContext& context) {
    return PlanPartitionDelete(context, partitions);
  });
}

WriteOutcome Table::Alter(const std::vector<ColumnChange>& changes,
                          const WriteOptions& options) const {
  return WriteCall(*this, options).Alter(changes);
}

}  // namespace parka
