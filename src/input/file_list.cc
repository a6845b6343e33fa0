#include "input/file_list.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <string_view>

#include "base/fail.h"
#include "base/text.h"
#include "schema/column_names.h"
#include "schema/key_generator.h"
#include "storage/files.h"

namespace parka {
namespace {

bool HasWildcard(std::string_view path) { return path.find_first_of("*?[") != std::string::npos; }

// Hidden files, and markers such as _SUCCESS.
bool IsHidden(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

std::string Unescape(const std::string& text) {
  return PartitionValues({.partition_fields = {"value"}, .escapes_partitions = true}, text)
      .at(0)
      .value_or("");
}

void AddFolderValue(const std::string& folder, std::vector<FolderValue>& values) {
  const std::size_t sign = folder.find('=');
  if (sign == 0 || sign == std::string::npos) return;
  const std::string text = folder.substr(sign + 1);
  FolderValue value{ToColumnName(Unescape(folder.substr(0, sign)))};
  if (!text.empty() && text != kDefaultPartition) value.text = Unescape(text);
  for (const FolderValue& outer : values) {
    if (Lower(outer.column) == Lower(value.column))
      Fail(ErrorKind::kBadInput, "two folders of one path give the column {}", Quote(value.column));
  }
  values.push_back(std::move(value));
}

void Collect(const ListedFile& entry, std::vector<ListedFile>& files) {
  if (entry.path == "-" || !std::filesystem::is_directory(entry.path)) {
    files.push_back(entry);
    return;
  }
  for (const FileInfo& child : LocalStore()->List(entry.path)) {
    if (child.name == ".hoodie") {
      Fail(ErrorKind::kBadInput,
           "{} is a Hudi table, whose files hold old versions of rows; pipe `parka read` instead",
           entry.path);
    }
    if (IsHidden(child.name)) continue;
    ListedFile inner{JoinPath(entry.path, child.name), entry.folder_values};
    if (std::filesystem::is_directory(inner.path)) AddFolderValue(child.name, inner.folder_values);
    Collect(inner, files);
  }
}

std::vector<std::string> Glob(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> Segments(const std::string& path) {
  std::vector<std::string> segments = Split(path, '/');
  std::erase(segments, "");
  return segments;
}

// The folder before the first wildcard counts as the one that was given.
void CollectMatches(const std::string& pattern, std::vector<ListedFile>& files) {
  const std::vector<std::string> wanted = Segments(pattern);
  const std::size_t given = std::ranges::find_if(wanted, HasWildcard) - wanted.begin();
  for (const std::string& path : Glob(pattern)) {
    const std::vector<std::string> names = Segments(path);
    ListedFile entry{path};
    bool is_hidden = false;
    for (std::size_t i = given; i < std::min(names.size(), wanted.size()); ++i) {
      is_hidden = is_hidden || (IsHidden(names[i]) && !IsHidden(wanted[i]));
      if (i + 1 < names.size() || std::filesystem::is_directory(path))
        AddFolderValue(names[i], entry.folder_values);
    }
    if (!is_hidden) Collect(entry, files);
  }
}

}  // namespace

std::vector<ListedFile> ListInputFiles(const std::string& path) {
  const std::string local = path.contains("://") ? AbsolutePath(path) : path;
  std::vector<ListedFile> files;
  Decoding(path, ErrorKind::kBadInput, [&] {
    if (HasWildcard(local) && !std::filesystem::exists(local)) {
      CollectMatches(local, files);
      if (files.empty()) Fail(ErrorKind::kBadInput, "no file matches {}", path);
    } else {
      Collect({local}, files);
      if (files.empty()) Fail(ErrorKind::kBadInput, "the folder {} holds no files", path);
    }
  });
  return files;
}

}  // namespace parka
