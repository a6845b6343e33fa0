#include "timeline/archive.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/text.h"
#include "codec/avro_json.h"
#include "codec/log_content.h"
#include "codec/log_file.h"
#include "codec/parquet_reader.h"
#include "schema/conform.h"
#include "storage/files.h"
#include "timeline/documents.h"

namespace parka {
namespace {

using Json = nlohmann::json;

// Files that were merged into a larger one linger, so only the manifest tells which ones count.
std::vector<std::string> LiveArchiveFiles(Store& store, const std::string& folder) {
  constexpr std::string_view kPrefix = "manifest_";
  std::optional<int> newest;
  std::optional<int> current;
  for (const FileInfo& file : store.List(folder)) {
    if (file.name.starts_with(kPrefix)) {
      newest = std::max(newest, ParseNumber<int>(file.name.substr(kPrefix.size())));
    } else if (file.name == "_version_") {
      current =
          ParseNumber<int>(Trim(std::string_view(*ReadFile(store, JoinPath(folder, file.name)))));
    }
  }
  if (!current) current = newest;
  if (!current) return {};

  const std::string path = JoinPath(folder, std::format("{}{}", kPrefix, *current));
  return Decoding(path, ErrorKind::kCorrupt, [&] {
    const Json manifest = Json::parse(std::string_view(*ReadFile(store, path)));
    std::vector<std::string> files;
    for (const Json& file : manifest.at("files")) {
      files.push_back(JoinPath(folder, FileName(file.at("fileName").get<std::string>())));
    }
    return files;
  });
}

// The named columns of each row.
std::vector<std::vector<std::string>> ReadColumns(Store& store, const std::string& path,
                                                  const std::vector<std::string>& names) {
  arrow::FieldVector fields;
  for (const std::string& name : names) fields.push_back(arrow::field(name, arrow::binary()));
  const SchemaPtr schema = arrow::schema(std::move(fields));

  const auto file = OpenParquet(store.Open(path), /*batch_rows=*/64);
  std::vector<std::vector<std::string>> rows;
  for (const RowRange& group : file->row_groups()) {
    for (const BatchPtr& stored : Drain(file->Read(group, *schema))) {
      const BatchPtr batch = Conform(*stored, schema, Origin::kStored);
      const std::vector<ColumnView> columns = ViewColumns(*batch);
      for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
        rows.emplace_back();
        for (const ColumnView& column : columns) rows.back().emplace_back(column.Bytes(row));
      }
    }
  }
  return rows;
}

void LoadParquetFile(Store& store, const std::string& path,
                     std::vector<ArchivedInstant>& instants) {
  // The metadata is most of the file, and most callers want only the times.
  const auto metadata = std::make_shared<std::vector<std::vector<std::string>>>();
  const auto rows = ReadColumns(store, path, {"instantTime", "completionTime", "action"});
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::optional<Action> action = ParseAction(rows[row][2]);
    if (!action) continue;
    const auto read_commit = [&store, path, metadata, row] {
      return Decoding(path, ErrorKind::kCorrupt, [&] {
        if (metadata->empty()) *metadata = ReadColumns(store, path, {"metadata"});
        return ParseCommitMetadata(metadata->at(row)[0]);
      });
    };
    instants.push_back({{rows[row][0], rows[row][1], *action, State::kCompleted}, read_commit});
  }
}

// Each state of an instant has a record of its own.
void AddIfCompleted(const Json& entry, std::vector<ArchivedInstant>& instants) {
  const std::optional<Action> action = ParseAction(MemberOr<std::string>(entry, "actionType"));
  if (!action || MemberOr<std::string>(entry, "actionState", "COMPLETED") != "COMPLETED") return;
  const auto time = MemberOr<std::string>(entry, "commitTime");
  const std::string completed = std::max(time, MemberOr<std::string>(entry, "stateTransitionTime"));
  CommitMetadata commit = CommitMetadataFromJson(Member(entry, action == Action::kReplaceCommit
                                                                   ? "hoodieReplaceCommitMetadata"
                                                                   : "hoodieCommitMetadata"));
  instants.push_back({{time, completed, *action, State::kCompleted},
                      [commit = std::move(commit)]() mutable { return commit; }});
}

void LoadLogFile(Store& store, const std::string& path, std::vector<ArchivedInstant>& instants) {
  for (const LogBlock& block : ParseLogFile(ReadFile(store, path))) {
    // An archiver that died left its instants on the active timeline for the next one.
    if (block.type != BlockType::kAvro) continue;
    const AvroType schema = ParseAvroType(block.Header(BlockHeader::kSchema));
    for (const std::string_view record : SplitAvroBlock(std::string_view(*block.content))) {
      ByteCursor in(record);
      AddIfCompleted(DecodeAvroValue(schema, in), instants);
    }
  }
}

}  // namespace

std::vector<ArchivedInstant> LoadParquetArchive(Store& store, const std::string& folder) {
  std::vector<ArchivedInstant> instants;
  for (const std::string& path : LiveArchiveFiles(store, folder)) {
    Decoding(path, ErrorKind::kCorrupt, [&] { LoadParquetFile(store, path, instants); });
  }
  return instants;
}

std::vector<ArchivedInstant> LoadLogArchive(Store& store, const std::string& folder) {
  std::vector<ArchivedInstant> instants;
  for (const FileInfo& file : store.List(folder)) {
    if (!file.name.starts_with(".commits_.archive.")) continue;
    const std::string path = JoinPath(folder, file.name);
    Decoding(path, ErrorKind::kCorrupt, [&] { LoadLogFile(store, path, instants); });
  }
  return instants;
}

}  // namespace parka
