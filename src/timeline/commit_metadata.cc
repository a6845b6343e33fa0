#include "timeline/commit_metadata.h"

#include <format>

#include "base/text.h"
#include "codec/avro_json.h"
#include "storage/files.h"
#include "timeline/documents.h"

namespace parka {
namespace {

using Json = nlohmann::json;

// Hudi writes this string, not a null, for a new file group.
constexpr const char* kNoPreviousCommit = "null";

// In extraMetadata, since Java fails on a log header that it does not know. A comma-separated
// list of FILE_NAME:OFFSET:CRC.
constexpr const char* kChecksumsKey = "parka.crc32";

void AttachChecksums(CommitMetadata& commit) {
  std::map<std::string, Checksum> checksums;
  for (const std::string& item : SplitList(ValueOr(commit.extra, kChecksumsKey))) {
    const std::vector<std::string> parts = Split(item, ':');
    const auto offset = parts.size() == 3 ? ParseNumber<std::int64_t>(parts[1]) : std::nullopt;
    const auto crc32 = ParseNumber<std::uint32_t>(parts.back());
    if (offset >= 0 && crc32) checksums[parts[0]] = {*offset, *crc32};
  }
  for (WriteStat& stat : commit.stats) {
    if (checksums.contains(stat.file_name)) stat.checksum = checksums.at(stat.file_name);
  }
}

Json StatSchema() {
  using model::Array, model::Map, model::Optional, model::Record, model::String;
  const Json text = Optional(String());
  const Json count = Optional("long");
  return Record("HoodieWriteStat", {{"fileId", text},
                                    {"path", text},
                                    {"prevCommit", text},
                                    {"numWrites", count},
                                    {"numDeletes", count},
                                    {"numUpdateWrites", count},
                                    {"totalWriteBytes", count},
                                    {"totalWriteErrors", count},
                                    {"partitionPath", text},
                                    {"numInserts", count},
                                    {"fileSizeInBytes", count},
                                    {"logVersion", Optional("int")},
                                    {"logOffset", count},
                                    {"baseFile", text},
                                    {"logFiles", Optional(Array(String()))},
                                    {"cdcStats", Optional(Map("long"))}});
}

Json ToJson(const WriteStat& stat) {
  Json json = {
      {"fileId", stat.group.file_id},
      {"partitionPath", stat.group.partition},
      {"path", JoinPath(stat.group.partition, stat.file_name)},
      {"prevCommit", stat.previous_instant.empty() ? kNoPreviousCommit : stat.previous_instant},
      {"numWrites", stat.rows},
      {"numInserts", stat.inserts},
      {"numUpdateWrites", stat.updates},
      {"numDeletes", stat.deletes},
      {"totalWriteBytes", stat.bytes},
      {"totalWriteErrors", 0},
      {"fileSizeInBytes", stat.log_offset + stat.bytes}};
  if (stat.is_log) {
    json.update({{"logVersion", stat.log_version},
                 {"logOffset", stat.log_offset},
                 {"baseFile", stat.base_file},
                 {"logFiles", stat.log_files}});
  }
  for (const auto& [name, bytes] : stat.cdc_files)
    json["cdcStats"][JoinPath(stat.group.partition, name)] = bytes;
  return json;
}

WriteStat StatFromJson(const std::string& partition, const Json& json) {
  WriteStat stat{.group = {partition, MemberOr<std::string>(json, "fileId")},
                 .file_name = std::string(FileName(MemberOr<std::string>(json, "path"))),
                 .previous_instant = MemberOr<std::string>(json, "prevCommit"),
                 .log_offset = MemberOr<std::int64_t>(json, "logOffset"),
                 .bytes = MemberOr<std::int64_t>(json, "totalWriteBytes"),
                 .rows = MemberOr<std::int64_t>(json, "numWrites"),
                 .inserts = MemberOr<std::int64_t>(json, "numInserts"),
                 .updates = MemberOr<std::int64_t>(json, "numUpdateWrites"),
                 .deletes = MemberOr<std::int64_t>(json, "numDeletes"),
                 .log_version = MemberOr<int>(json, "logVersion", 1),
                 .base_file = MemberOr<std::string>(json, "baseFile"),
                 .log_files = MemberOr<std::vector<std::string>>(json, "logFiles")};
  stat.is_log = stat.file_name.starts_with('.');
  for (const auto& file : Member(json, "cdcStats").items()) {
    stat.cdc_files.emplace(FileName(file.key()), file.value());
  }
  if (stat.previous_instant == kNoPreviousCommit) stat.previous_instant.clear();
  return stat;
}

}  // namespace

bool CommitMetadata::ChangesRows() const {
  return operation != "COMPACT" && operation != "LOG_COMPACT" && operation != "CLUSTER" &&
         operation != "INDEX";
}

CommitMetadata ParseCommitMetadata(std::string_view bytes) {
  if (bytes.empty()) return {};
  return CommitMetadataFromJson(bytes.starts_with('{') ? Json::parse(bytes)
                                                       : ReadAvroDocument(bytes));
}

CommitMetadata CommitMetadataFromJson(const Json& json) {
  CommitMetadata commit{.operation = MemberOr<std::string>(json, "operationType")};
  if (MemberOr<bool>(json, "compacted") && commit.ChangesRows()) commit.operation = "COMPACT";
  for (const auto& [partition, stats] : Member(json, "partitionToWriteStats").items()) {
    for (const Json& stat : stats) commit.stats.push_back(StatFromJson(partition, stat));
  }
  for (const auto& [partition, ids] : Member(json, "partitionToReplaceFileIds").items()) {
    for (const Json& id : ids) commit.replaced.push_back({partition, id});
  }
  for (const auto& [key, value] : Member(json, "extraMetadata").items()) {
    if (!value.is_null()) commit.extra[key] = value;
  }
  AttachChecksums(commit);
  return commit;
}

std::string EncodeCommitMetadata(const CommitMetadata& commit, bool is_replace, bool as_avro) {
  const Json json = CommitMetadataToJson(commit, is_replace);
  return as_avro ? WriteAvroDocument(CommitMetadataSchema(is_replace).dump(), json) : json.dump(2);
}

Json CommitMetadataToJson(const CommitMetadata& commit, bool is_replace) {
  Json stats = Json::object();
  std::vector<std::string> checksums;
  for (const WriteStat& stat : commit.stats) {
    stats[stat.group.partition].push_back(ToJson(stat));
    if (!stat.checksum) continue;
    checksums.push_back(
        std::format("{}:{}:{}", stat.file_name, stat.checksum->offset, stat.checksum->crc32));
  }
  Properties extra = commit.extra;
  if (!checksums.empty()) extra[kChecksumsKey] = Join(checksums, ",");
  Json json = {{"partitionToWriteStats", stats},
               {"compacted", commit.operation == "COMPACT"},
               {"extraMetadata", extra},
               {"operationType", commit.operation.empty() ? "UNKNOWN" : commit.operation}};
  if (is_replace) json["partitionToReplaceFileIds"] = Json::object();
  for (const FileGroupId& group : commit.replaced)
    json["partitionToReplaceFileIds"][group.partition].push_back(group.file_id);
  return json;
}

Json CommitMetadataSchema(bool is_replace) {
  using model::Array, model::Map, model::Optional, model::Record, model::String;
  Json schema = Record(is_replace ? "HoodieReplaceCommitMetadata" : "HoodieCommitMetadata",
                       {{"partitionToWriteStats", Optional(Map(Array(StatSchema())))},
                        {"compacted", Optional("boolean")},
                        {"extraMetadata", Optional(Map(String()))},
                        {"operationType", Optional(String())}});
  if (is_replace)
    schema["fields"].push_back(
        {{"name", "partitionToReplaceFileIds"}, {"type", Optional(Map(Array(String())))}});
  return schema;
}

}  // namespace parka
