#include "timeline/clean_documents.h"

#include "codec/avro_json.h"
#include "storage/files.h"
#include "timeline/documents.h"

namespace parka {
namespace {

using Json = nlohmann::json;
using model::Array, model::Map, model::Optional, model::Record, model::String;

// That of absolute paths in a plan, and bare names in a result.
constexpr int kCleanVersion = 2;

}  // namespace

std::string EncodeCleanPlan(const CleanPlan& plan, const std::string& table_path) {
  const Json instant = Record("HoodieActionInstant",
                              {{"timestamp", String()}, {"action", String()}, {"state", String()}});
  const Json file = Record("HoodieCleanFileInfo", {{"filePath", Optional(String())},
                                                   {"isBootstrapBaseFile", Optional("boolean")}});
  const Json schema =
      Record("HoodieCleanerPlan", {{"earliestInstantToRetain", Optional(instant)},
                                   {"lastCompletedCommitTimestamp", String()},
                                   {"policy", String()},
                                   {"filesToBeDeletedPerPartition", Optional(Map(Array(String())))},
                                   {"version", Optional("int")},
                                   {"filePathsToBeDeletedPerPartition", Optional(Map(Array(file)))},
                                   {"partitionsToBeDeleted", Optional(Array(String()))}});
  Json json = {{"lastCompletedCommitTimestamp", plan.last_commit},
               {"policy", plan.policy},
               {"filesToBeDeletedPerPartition", Json::object()},
               {"version", kCleanVersion},
               {"filePathsToBeDeletedPerPartition", Json::object()},
               {"partitionsToBeDeleted", Json::array()}};
  if (const std::optional<Instant>& earliest = plan.earliest_retained) {
    json["earliestInstantToRetain"] = {{"timestamp", earliest->time},
                                       {"action", ActionName(earliest->action)},
                                       {"state", "COMPLETED"}};
  }
  for (const auto& [partition, names] : plan.files) {
    for (const Json& path : AbsolutePaths(JoinPath(table_path, partition), names)) {
      json["filePathsToBeDeletedPerPartition"][partition].push_back(
          {{"filePath", path}, {"isBootstrapBaseFile", false}});
    }
  }
  return WriteAvroDocument(schema.dump(), json);
}

std::string EncodeCleanResult(const CleanPlan& plan, const std::string& clean_time) {
  const Json partition_schema =
      Record("HoodieCleanPartitionMetadata", {{"partitionPath", String()},
                                              {"policy", String()},
                                              {"deletePathPatterns", Array(String())},
                                              {"successDeleteFiles", Array(String())},
                                              {"failedDeleteFiles", Array(String())},
                                              {"isPartitionDeleted", Optional("boolean")}});
  const Json schema =
      Record("HoodieCleanMetadata",
             {{"startCleanTime", String()},
              {"timeTakenInMillis", "long"},
              {"totalFilesDeleted", "int"},
              {"earliestCommitToRetain", String()},
              {"lastCompletedCommitTimestamp", String()},
              {"partitionMetadata", Map(partition_schema)},
              {"version", Optional("int")},
              {"bootstrapPartitionMetadata", Optional(Map("HoodieCleanPartitionMetadata"))}});
  Json partitions = Json::object();
  std::size_t deleted = 0;
  for (const auto& [partition, names] : plan.files) {
    partitions[partition] = {{"partitionPath", partition},         {"policy", plan.policy},
                             {"deletePathPatterns", names},        {"successDeleteFiles", names},
                             {"failedDeleteFiles", Json::array()}, {"isPartitionDeleted", false}};
    deleted += names.size();
  }
  return WriteAvroDocument(
      schema.dump(),
      {{"startCleanTime", clean_time},
       {"timeTakenInMillis", 0},
       {"totalFilesDeleted", deleted},
       {"earliestCommitToRetain", plan.earliest_retained ? plan.earliest_retained->time : ""},
       {"lastCompletedCommitTimestamp", plan.last_commit},
       {"partitionMetadata", partitions},
       {"version", kCleanVersion},
       {"bootstrapPartitionMetadata", Json::object()}});
}

CleanPlan ParseCleanPlan(std::string_view bytes) {
  const Json json = ReadAvroDocument(bytes);
  CleanPlan plan{.policy = MemberOr<std::string>(json, "policy"),
                 .last_commit = MemberOr<std::string>(json, "lastCompletedCommitTimestamp")};
  if (const Json& earliest = Member(json, "earliestInstantToRetain"); !earliest.is_null()) {
    plan.earliest_retained = Instant{.time = MemberOr<std::string>(earliest, "timestamp")};
  }
  for (const auto& [partition, files] : Member(json, "filePathsToBeDeletedPerPartition").items()) {
    for (const Json& file : files)
      plan.files[partition].emplace_back(FileName(MemberOr<std::string>(file, "filePath")));
  }
  return plan;
}

std::string EncodeSavepoint(const FilesByPartition& files, const std::string& comment,
                            std::int64_t now_ms) {
  const Json partition_schema =
      Record("HoodieSavepointPartitionMetadata",
             {{"partitionPath", String()}, {"savepointDataFile", Array(String())}});
  const Json schema =
      Record("HoodieSavepointMetadata", {{"savepointedBy", String()},
                                         {"savepointedAt", "long"},
                                         {"comments", String()},
                                         {"partitionMetadata", Map(partition_schema)}});
  Json partitions = Json::object();
  for (const auto& [partition, names] : files)
    partitions[partition] = {{"partitionPath", partition}, {"savepointDataFile", names}};
  return WriteAvroDocument(schema.dump(), {{"savepointedBy", "parka"},
                                           {"savepointedAt", now_ms},
                                           {"comments", comment},
                                           {"partitionMetadata", partitions}});
}

FilesByPartition ParseSavepoint(std::string_view bytes) {
  const Json json = ReadAvroDocument(bytes);
  FilesByPartition files;
  for (const auto& [partition, entry] : Member(json, "partitionMetadata").items())
    files[partition] = MemberOr<std::vector<std::string>>(entry, "savepointDataFile");
  return files;
}

}  // namespace parka
