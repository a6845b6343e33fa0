#include "parka/input.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/text.h"
#include "input/input_file.h"
#include "storage/files.h"

namespace parka {
namespace {

using namespace std::string_view_literals;

void RefuseOtherFormats(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kSignatures = {{
      {"\x1F\x8B", "compressed with gzip"},
      {"\x28\xB5\x2F\xFD", "compressed with zstd"},
      {"PK\x03\x04", "a zip archive or a workbook"},
      {"Obj\x01", "Avro"},
      {"\xFF\xFE", "UTF-16"},
      {"\xFE\xFF", "UTF-16"},
  }};
  for (const auto& [signature, format] : kSignatures) {
    if (!start.starts_with(signature)) continue;
    Fail(ErrorKind::kBadInput,
         "the file is {}; Parka reads Parquet, Arrow, and CSV or JSON Lines in UTF-8", format);
  }
}

// The content decides where it can, so that standard input needs no flag.
SourcePtr OpenSource(const InputFile& file) {
  const std::string start = file.Read(0, 4096);
  const std::string extension = Lower(std::filesystem::path(file.name()).extension().string());
  RefuseOtherFormats(start);
  const bool is_csv = extension == ".csv" || extension == ".tsv";
  if ((start.starts_with("PAR1") && !is_csv) || extension == ".parquet")
    return OpenParquetSource(file);
  if (start.starts_with("ARROW1\0"sv) || start.starts_with("\xFF\xFF\xFF\xFF"))
    return OpenArrowSource(file);

  const std::string_view text = Trim(std::string_view(start).substr(file.TextStart()));
  const bool is_json =
      extension == ".json" || extension == ".jsonl" || extension == ".ndjson" ||
      (!is_csv && (text.empty() || text.starts_with('{') || text.starts_with('[')));
  return (is_json ? OpenJsonSource : OpenCsvSource)(file);
}

// Leaves out hidden files, and markers such as _SUCCESS.
void CollectFiles(const std::string& path, std::vector<std::string>& files) {
  if (!std::filesystem::is_directory(path)) {
    files.push_back(path);
    return;
  }
  for (const FileInfo& entry : LocalStore()->List(path)) {
    if (entry.name == ".hoodie") {
      Fail(ErrorKind::kBadInput,
           "{} is a Hudi table, whose files hold old versions of rows; pipe `parka read` instead",
           path);
    }
    if (!entry.name.starts_with('.') && !entry.name.starts_with('_'))
      CollectFiles(JoinPath(path, entry.name), files);
  }
}

}  // namespace

Input Input::FromFiles(const std::vector<std::string>& paths, const InputOptions& /*options*/) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const std::size_t before = files.size();
    const std::string local = path.contains("://") ? AbsolutePath(path) : path;
    Decoding(path, ErrorKind::kBadInput, [&] { CollectFiles(local, files); });
    if (files.size() == before) Fail(ErrorKind::kBadInput, "the folder {} holds no files", path);
  }
  std::vector<SourcePtr> sources;
  for (const std::string& path : files) {
    const InputFile file(path);
    sources.push_back(
        Decoding(file.name(), ErrorKind::kBadInput, [&] { return OpenSource(file); }));
  }
  return Input(std::move(sources));
}

Input Input::FromReader(arrow::RecordBatchReader& reader) {
  const std::string name = "the input";
  auto batches =
      Decoding(name, ErrorKind::kBadInput, [&] { return Check(reader.ToRecordBatches()); });
  return Input({OpenBatchSource(name, reader.schema(), std::move(batches))});
}

std::vector<std::string> Input::FolderColumns() const { return {}; }

Input Input::FromBatch(const BatchPtr& batch) {
  return Input({OpenBatchSource("the input", batch->schema(), {batch})});
}

}  // namespace parka
