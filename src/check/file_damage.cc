#include "check/file_damage.h"

#include <arrow/io/interfaces.h>

#include "base/fail.h"
#include "check/loss.h"
#include "slice/base_file.h"
#include "slice/checked_file.h"
#include "slice/log_batches.h"

namespace parka {

void RequireChecksum(const Look& look, const FileGroupId& group, const DataFile& file) {
  const FileRecord* record = look.history.Find(group, file.name);
  if (record == nullptr || !record->stat.checksum) return;
  // Readers see to the commits in the ledger, but pass over a base file's bloom filter.
  if (file.is_log() && look.snapshot->ledger().Covers(record->time)) return;
  RequireAsWritten(
      *OpenDataFile(look.table.store(), look.table.DataPath(group.partition, file.name)),
      record->stat, record->time);
}

std::string FindDamage(const Look& look, const FileGroupId& group, const DataFile& file) {
  if (std::string problem = FindWrongSize(look, group, file); !problem.empty()) return problem;
  const Snapshot& snapshot = *look.snapshot;
  try {
    RequireChecksum(look, group, file);
    if (file.is_log()) {
      const MergeRule no_ordering;
      ReadLogBatches(snapshot, no_ordering, {.group = group, .logs = {file}},
                     WithMergeColumns(snapshot, no_ordering, *snapshot.schema()->stored),
                     [](const LogBatch& /*batch*/) {});
      return "";
    }
    const BaseFile base(snapshot, group.partition, file);
    for (const RowRange& rows : base.row_groups()) base.Read(rows, snapshot.schema()->stored);
    return "";
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    const std::string message = error.what();
    const std::string prefix = look.table.DataPath(group.partition, file.name) + ": ";
    return message.substr(message.starts_with(prefix) ? prefix.size() : 0);
  }
}

}  // namespace parka
