#include "timeline/plans.h"

#include "base/fail.h"
#include "base/text.h"
#include "codec/avro_json.h"
#include "storage/files.h"
#include "timeline/documents.h"

namespace parka {
namespace {

using Json = nlohmann::json;
using model::Array, model::Map, model::Optional, model::Record, model::String;

Json InstantInfoSchema() {
  return Record("HoodieInstantInfo", {{"commitTime", String()}, {"action", String()}});
}

Json TargetOf(const RollbackPlan& plan) {
  return {{"commitTime", plan.target_time}, {"action", ActionName(plan.target_action)}};
}

Json AbsolutePaths(const std::string& folder, const std::vector<std::string>& names) {
  Json paths = Json::array();
  for (const std::string& name : names) paths.push_back(JoinPath(folder, name));
  return paths;
}

FileGroupId GroupOf(const Json& json) {
  return {MemberOr<std::string>(json, "partitionPath"), MemberOr<std::string>(json, "fileId")};
}

}  // namespace

std::vector<FileGroupId> ParseServicePlan(std::string_view bytes) {
  if (bytes.empty()) return {};
  const Json plan = ReadAvroDocument(bytes);
  std::vector<FileGroupId> groups;
  for (const Json& operation : Member(plan, "operations")) groups.push_back(GroupOf(operation));
  for (const Json& input : Member(Member(plan, "clusteringPlan"), "inputGroups")) {
    for (const Json& slice : Member(input, "slices")) groups.push_back(GroupOf(slice));
  }
  return groups;
}

std::string EncodeRollbackPlan(const RollbackPlan& plan, const std::string& table_path) {
  const Json request =
      Record("HoodieRollbackRequest", {{"partitionPath", String()},
                                       {"fileId", Optional(String())},
                                       {"latestBaseInstant", Optional(String())},
                                       {"filesToBeDeleted", Array(String())},
                                       {"logBlocksToBeDeleted", Optional(Map("long"))}});
  const Json schema =
      Record("HoodieRollbackPlan", {{"instantToRollback", Optional(InstantInfoSchema())},
                                    {"RollbackRequests", Optional(Array(request))}});
  Json requests = Json::array();
  for (const auto& [partition, names] : plan.files) {
    requests.push_back({{"partitionPath", partition},
                        {"fileId", ""},
                        {"latestBaseInstant", ""},
                        {"filesToBeDeleted", AbsolutePaths(JoinPath(table_path, partition), names)},
                        {"logBlocksToBeDeleted", Json::object()}});
  }
  return WriteAvroDocument(schema.dump(),
                           {{"instantToRollback", TargetOf(plan)}, {"RollbackRequests", requests}});
}

std::string EncodeRollbackResult(const RollbackPlan& plan, const std::string& table_path,
                                 const std::string& rollback_time) {
  const Json partition_schema = Record("HoodieRollbackPartitionMetadata",
                                       {{"partitionPath", String()},
                                        {"successDeleteFiles", Array(String())},
                                        {"failedDeleteFiles", Array(String())},
                                        {"rollbackLogFiles", Optional(Map("long"))},
                                        {"logFilesFromFailedCommit", Optional(Map("long"))}});
  const Json schema =
      Record("HoodieRollbackMetadata", {{"startRollbackTime", String()},
                                        {"timeTakenInMillis", "long"},
                                        {"totalFilesDeleted", "int"},
                                        {"commitsRollback", Array(String())},
                                        {"partitionMetadata", Map(partition_schema)},
                                        {"instantsRollback", Array(InstantInfoSchema())}});
  Json partitions = Json::object();
  std::size_t deleted = 0;
  for (const auto& [partition, names] : plan.files) {
    partitions[partition] = {
        {"partitionPath", partition},
        {"successDeleteFiles", AbsolutePaths(JoinPath(table_path, partition), names)},
        {"failedDeleteFiles", Json::array()},
        {"rollbackLogFiles", Json::object()},
        {"logFilesFromFailedCommit", Json::object()}};
    deleted += names.size();
  }
  return WriteAvroDocument(schema.dump(), {{"startRollbackTime", rollback_time},
                                           {"timeTakenInMillis", 0},
                                           {"totalFilesDeleted", deleted},
                                           {"commitsRollback", Json::array({plan.target_time})},
                                           {"partitionMetadata", partitions},
                                           {"instantsRollback", Json::array({TargetOf(plan)})}});
}

RollbackPlan ParseRollbackPlan(std::string_view bytes) {
  const Json json = ReadAvroDocument(bytes);
  const Json& target = Member(json, "instantToRollback");
  const std::optional<Action> action = ParseAction(MemberOr<std::string>(target, "action"));
  RollbackPlan plan{.target_time = MemberOr<std::string>(target, "commitTime")};
  if (!action || !IsDigits(plan.target_time))
    Fail(ErrorKind::kCorrupt, "the plan names no instant");
  plan.target_action = *action;
  for (const Json& request : Member(json, "RollbackRequests")) {
    // The table may have moved since, so the stored folders are of no use.
    for (const Json& path : Member(request, "filesToBeDeleted")) {
      plan.files[GroupOf(request).partition].emplace_back(FileName(path.get<std::string>()));
    }
  }
  return plan;
}

}  // namespace parka
