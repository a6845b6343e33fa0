#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "input/file_list.h"
#include "input/sources.h"
#include "input/text_type.h"

namespace parka {

// The columns that the folders of some files supply, typed across all of them.
class FolderColumnSet {
 public:
  FolderColumnSet(std::span<const ListedFile> files, InputOptions options);

  const std::vector<std::string>& names() const { return names_; }

  // Gives the file's rows the values of its folders, where they lack those columns.
  SourcePtr AddTo(SourcePtr source, const ListedFile& file) const;

 private:
  InputOptions options_;
  std::vector<std::string> names_;
  std::map<std::string, TextType> types_;  // By comparable name.
};

}  // namespace parka
