#include "timeline/undo_documents.h"

#include "base/fail.h"
#include "base/text.h"
#include "codec/avro_json.h"
#include "storage/files.h"
#include "timeline/documents.h"

namespace parka {
namespace {

using Json = nlohmann::json;
using model::Array, model::Map, model::Optional, model::Record, model::String;

constexpr const char* kInstantInfo = "HoodieInstantInfo";

Json InstantInfoSchema() {
  return Record(kInstantInfo, {{"commitTime", String()}, {"action", String()}});
}

Json TargetOf(const RollbackPlan& plan) {
  return {{"commitTime", plan.target_time}, {"action", ActionName(plan.target_action)}};
}

RollbackPlan PlanFor(const Json& target) {
  const std::optional<Action> action = ParseAction(MemberOr<std::string>(target, "action"));
  const auto time = MemberOr<std::string>(target, "commitTime");
  if (!action || !IsDigits(time)) Fail(ErrorKind::kCorrupt, "the plan names no instant");
  return {time, *action};
}

Json ResultSchema() {
  const Json partition = Record("HoodieRollbackPartitionMetadata",
                                {{"partitionPath", String()},
                                 {"successDeleteFiles", Array(String())},
                                 {"failedDeleteFiles", Array(String())},
                                 {"rollbackLogFiles", Optional(Map("long"))},
                                 {"logFilesFromFailedCommit", Optional(Map("long"))}});
  return Record("HoodieRollbackMetadata", {{"startRollbackTime", String()},
                                           {"timeTakenInMillis", "long"},
                                           {"totalFilesDeleted", "int"},
                                           {"commitsRollback", Array(String())},
                                           {"partitionMetadata", Map(partition)},
                                           {"instantsRollback", Array(InstantInfoSchema())}});
}

Json ResultOf(const RollbackPlan& plan, const std::string& table_path, const std::string& time) {
  Json partitions = Json::object();
  const auto entry = [&](const std::string& partition) -> Json& {
    return *partitions
                .emplace(partition, Json{{"partitionPath", partition},
                                         {"successDeleteFiles", Json::array()},
                                         {"failedDeleteFiles", Json::array()},
                                         {"rollbackLogFiles", Json::object()},
                                         {"logFilesFromFailedCommit", Json::object()}})
                .first;
  };
  std::size_t deleted = 0;
  for (const auto& [partition, names] : plan.files) {
    entry(partition)["successDeleteFiles"] = AbsolutePaths(JoinPath(table_path, partition), names);
    deleted += names.size();
  }
  // Only a metadata table would use the sizes, for which Java itself puts 1.
  for (const auto& [field, logs] : {std::pair("rollbackLogFiles", &plan.command_logs),
                                    {"logFilesFromFailedCommit", &plan.shared_logs}}) {
    for (const auto& [partition, names] : *logs) {
      for (const std::string path : AbsolutePaths(JoinPath(table_path, partition), names))
        entry(partition)[field][path] = 1;
    }
  }
  return {{"startRollbackTime", time},       {"timeTakenInMillis", 0},
          {"totalFilesDeleted", deleted},    {"commitsRollback", Json::array({plan.target_time})},
          {"partitionMetadata", partitions}, {"instantsRollback", Json::array({TargetOf(plan)})}};
}

// .<file id>_<base instant>.log.<version>_<token>
std::pair<std::string, std::string> SliceInLogName(const std::string& name) {
  const std::string stem = name.substr(1, name.find('.', 1) - 1);
  return {stem.substr(0, stem.rfind('_')), stem.substr(stem.rfind('_') + 1)};
}

}  // namespace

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
  for (const auto& [partition, names] : plan.shared_logs) {
    for (const std::string& name : names) {
      const auto [file_id, base_instant] = SliceInLogName(name);
      requests.push_back(
          {{"partitionPath", partition},
           {"fileId", file_id},
           {"latestBaseInstant", base_instant},
           {"filesToBeDeleted", Json::array()},
           {"logBlocksToBeDeleted", {{JoinPath(JoinPath(table_path, partition), name), 1}}}});
    }
  }
  return WriteAvroDocument(schema.dump(),
                           {{"instantToRollback", TargetOf(plan)}, {"RollbackRequests", requests}});
}

std::string EncodeRollbackResult(const RollbackPlan& plan, const std::string& table_path,
                                 const std::string& rollback_time) {
  return WriteAvroDocument(ResultSchema().dump(), ResultOf(plan, table_path, rollback_time));
}

// The table may have moved since, so the stored folders are of no use.
RollbackPlan ParseRollbackPlan(std::string_view bytes) {
  const Json json = ReadAvroDocument(bytes);
  RollbackPlan plan = PlanFor(Member(json, "instantToRollback"));
  for (const Json& request : Member(json, "RollbackRequests")) {
    const auto partition = MemberOr<std::string>(request, "partitionPath");
    for (const Json& path : Member(request, "filesToBeDeleted"))
      plan.files[partition].emplace_back(FileName(path.get<std::string>()));
    for (const auto& log : Member(request, "logBlocksToBeDeleted").items())
      plan.shared_logs[partition].emplace_back(FileName(log.key()));
  }
  return plan;
}

std::string EncodeRestorePlan(const RestorePlan& plan) {
  const Json schema =
      Record("HoodieRestorePlan", {{"instantsToRollback", Array(InstantInfoSchema())},
                                   {"savepointToRestoreTimestamp", Optional(String())}});
  Json targets = Json::array();
  for (const RollbackPlan& undone : plan.undone) targets.push_back(TargetOf(undone));
  return WriteAvroDocument(schema.dump(), {{"instantsToRollback", targets},
                                           {"savepointToRestoreTimestamp", plan.kept_time}});
}

std::string EncodeRestoreResult(const RestorePlan& plan, const std::string& table_path,
                                const std::string& restore_time) {
  const Json schema = Record("HoodieRestoreMetadata",
                             {{"startRestoreTime", String()},
                              {"timeTakenInMillis", "long"},
                              {"instantsToRollback", Array(String())},
                              {"hoodieRestoreMetadata", Map(Array(Optional(ResultSchema())))},
                              {"restoreInstantInfo", Array(kInstantInfo)}});
  Json result = {{"startRestoreTime", restore_time},
                 {"timeTakenInMillis", 0},
                 {"instantsToRollback", Json::array()},
                 {"hoodieRestoreMetadata", Json::object()},
                 {"restoreInstantInfo", Json::array()}};
  for (const RollbackPlan& undone : plan.undone) {
    result["instantsToRollback"].push_back(undone.target_time);
    result["hoodieRestoreMetadata"][undone.target_time].push_back(
        ResultOf(undone, table_path, restore_time));
    result["restoreInstantInfo"].push_back(TargetOf(undone));
  }
  return WriteAvroDocument(schema.dump(), result);
}

RestorePlan ParseRestorePlan(std::string_view bytes) {
  const Json json = ReadAvroDocument(bytes);
  RestorePlan plan{MemberOr<std::string>(json, "savepointToRestoreTimestamp")};
  for (const Json& target : Member(json, "instantsToRollback"))
    plan.undone.push_back(PlanFor(target));
  return plan;
}

}  // namespace parka
