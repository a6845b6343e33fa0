#include "txn/markers.h"

#include <array>
#include <utility>

#include <arrow/buffer.h>

#include "base/text.h"
#include "storage/files.h"

namespace parka {
namespace {

constexpr std::string_view kMarkerInfix = ".marker.";

// Adds each marker's path, relative to `root`.
void CollectMarkers(Store& store, const std::string& root, const std::string& folder,
                    std::vector<std::string>& markers) {
  for (const FileInfo& entry : store.List(JoinPath(root, folder))) {
    if (entry.is_folder) {
      CollectMarkers(store, root, JoinPath(folder, entry.name), markers);
    } else if (folder.empty() && entry.name.starts_with("MARKERS")) {
      markers.append_range(
          Split(std::string_view(*ReadFile(store, JoinPath(root, entry.name))), '\n'));
    } else if (!entry.name.ends_with(".crc")) {
      markers.push_back(JoinPath(folder, entry.name));
    }
  }
}

}  // namespace

void WriteMarker(const TableRoot& table, std::string_view time, std::string_view partition,
                 std::string_view file_name, MarkerKind kind) {
  constexpr std::array kKindNames = {"CREATE", "MERGE", "APPEND"};
  const std::string name =
      std::string(file_name).append(kMarkerInfix).append(kKindNames[std::to_underlying(kind)]);
  PutNew(table.store(), JoinPath(JoinPath(MarkerFolder(table, time), partition), name), "");
}

std::optional<FilesByPartition> ReadMarkers(const TableRoot& table, std::string_view time) {
  const std::string folder = MarkerFolder(table, time);
  if (!table.store().Stat(folder)) return std::nullopt;
  std::vector<std::string> markers;
  CollectMarkers(table.store(), folder, "", markers);
  FilesByPartition files;
  for (const std::string_view marker : markers) {
    const std::string_view name = FileName(marker);
    if (!name.contains(kMarkerInfix)) continue;
    files[std::string(FolderOf(marker))].emplace_back(name.substr(0, name.rfind(kMarkerInfix)));
  }
  return files;
}

std::string MarkerFolder(const TableRoot& table, std::string_view time) {
  return JoinPath(table.MetaPath(".temp"), time);
}

}  // namespace parka
