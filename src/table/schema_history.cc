#include "table/schema_history.h"

#include <algorithm>
#include <ranges>

#include <arrow/buffer.h>

#include "base/fail.h"
#include "base/text.h"
#include "storage/files.h"

namespace parka {
namespace {

constexpr const char* kFolder = ".schema";

std::string TimeInName(const std::string& name) { return name.substr(0, name.find_first_of("_.")); }

// Each file holds the whole history, so the newest one whose commit completed serves.
std::string FindHistoryFile(const TableRoot& table, const Timeline& timeline) {
  for (const FileInfo& file : table.store().List(table.MetaPath(kFolder)) | std::views::reverse) {
    const std::string time = TimeInName(file.name);
    if (!file.name.ends_with(".schemacommit") || !IsDigits(time)) continue;
    if (timeline.IsArchived(time) || timeline.FindWrite(time) != nullptr)
      return JoinPath(table.MetaPath(kFolder), file.name);
  }
  return "";
}

}  // namespace

SchemaHistory::SchemaHistory(const TableRoot& table, std::shared_ptr<const Timeline> timeline,
                             const Instant& current)
    : timeline_(std::move(timeline)),
      current_(InCommit(current).value_or(ColumnIds())),
      current_json_(ValueOr(timeline_->ReadCommit(current).extra, kInternalSchemaKey)) {
  if (const std::string path = FindHistoryFile(table, *timeline_); !path.empty()) {
    history_json_ = ReadFile(table.store(), path)->ToString();
    versions_ =
        Decoding(path, ErrorKind::kCorrupt, [&] { return ParseSchemaVersions(history_json_); });
  }
  if (versions_.empty()) {
    Fail(ErrorKind::kCorrupt, "{} holds no schema history, so renamed columns cannot be matched",
         table.MetaPath(kFolder));
  }
  std::ranges::sort(versions_, {}, &SchemaVersion::since);
}

ColumnIds SchemaHistory::At(std::string_view time) const {
  const Instant* write = timeline_->Find(time);
  if (write != nullptr && write->IsCompleted()) {
    if (std::optional<ColumnIds> ids = InCommit(*write)) return *std::move(ids);
  }
  const auto later = std::ranges::upper_bound(
      versions_, ParseNumber<std::int64_t>(time).value_or(0), {}, &SchemaVersion::since);
  return (later == versions_.begin() ? later : std::prev(later))->columns;
}

std::optional<ColumnIds> SchemaHistory::InCommit(const Instant& write) const {
  const std::string json = ValueOr(timeline_->ReadCommit(write).extra, kInternalSchemaKey);
  if (json.empty()) return std::nullopt;
  return Decoding(timeline_->PathOf(write.file_name), ErrorKind::kCorrupt,
                  [&] { return ParseSchemaVersions(json).at(0).columns; });
}

void SaveSchemaHistory(const TableRoot& table, std::string_view time, std::string_view history) {
  const std::string completed =
      table.config.format.completion_time_in_name ? std::format("_{}", time) : "";
  PutIfAbsent(table.store(),
              JoinPath(table.MetaPath(kFolder), std::format("{}{}.schemacommit", time, completed)),
              history);
}

void DeleteSchemaHistories(const TableRoot& table,
                           const std::function<bool(const std::string& time)>& is_obsolete) {
  for (const FileInfo& file : table.store().List(table.MetaPath(kFolder))) {
    const std::string time = TimeInName(file.name);
    if (IsDigits(time) && is_obsolete(time))
      table.store().Delete(JoinPath(table.MetaPath(kFolder), file.name));
  }
}

}  // namespace parka
