#include "parka/input.h"

#include <arrow/record_batch.h>

#include "base/fail.h"
#include "input/file_list.h"
#include "input/folder_columns.h"
#include "input/sources.h"
#include "input/spool.h"

namespace parka {
namespace {

constexpr const char* kUnnamed = "the input";

}  // namespace

Input Input::FromFiles(const std::vector<std::string>& paths, const InputOptions& options) {
  std::vector<ListedFile> files;
  for (const std::string& path : paths) files.append_range(ListInputFiles(path));
  const FolderColumnSet folder_columns(files, options);
  const auto spool = std::make_shared<Spool>();
  std::vector<SourcePtr> sources;
  for (const ListedFile& file : files) {
    const auto open = [&] { return OpenSource(file.path, options, spool); };
    sources.push_back(
        folder_columns.AddTo(Decoding(InputName(file.path), ErrorKind::kBadInput, open), file));
  }
  return Input(std::move(sources), folder_columns.names());
}

Input Input::FromReader(arrow::RecordBatchReader& reader) {
  return Input({Decoding(kUnnamed, ErrorKind::kBadInput,
                         [&] { return OpenReaderSource(kUnnamed, reader); })});
}

Input Input::FromBatch(const BatchPtr& batch) {
  return Input({Decoding(kUnnamed, ErrorKind::kBadInput,
                         [&] { return OpenBatchSource(kUnnamed, batch->schema(), {batch}); })});
}

}  // namespace parka
