#include "table/schema_history.h"

#include <algorithm>
#include <ranges>

#include <arrow/buffer.h>

#include "base/fail.h"
#include "base/text.h"
#include "storage/files.h"

namespace parka {
namespace {

// Each file holds the whole history, so the newest one whose commit completed serves.
std::vector<SchemaVersion> LoadVersions(const TableRoot& table, const Timeline& timeline) {
  const std::string folder = table.MetaPath(".schema");
  for (const FileInfo& file : table.store().List(folder) | std::views::reverse) {
    const std::string time = file.name.substr(0, file.name.find_first_of("_."));
    if (!file.name.ends_with(".schemacommit") || !IsDigits(time)) continue;
    if (!timeline.IsArchived(time) && timeline.FindWrite(time) == nullptr) continue;
    const std::string path = JoinPath(folder, file.name);
    return Decoding(path, ErrorKind::kCorrupt, [&] {
      return ParseSchemaVersions(std::string_view(*ReadFile(table.store(), path)));
    });
  }
  return {};
}

}  // namespace

SchemaHistory::SchemaHistory(const TableRoot& table, std::shared_ptr<const Timeline> timeline,
                             const Instant& current)
    : timeline_(std::move(timeline)),
      current_(InCommit(current).value_or(ColumnIds())),
      versions_(LoadVersions(table, *timeline_)) {
  if (versions_.empty()) {
    Fail(ErrorKind::kCorrupt, "{} holds no schema history, so renamed columns cannot be matched",
         table.MetaPath(".schema"));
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

}  // namespace parka
