#include "timeline/service_plan.h"

#include "codec/avro_json.h"
#include "storage/files.h"
#include "timeline/documents.h"

namespace parka {
namespace {

using Json = nlohmann::json;
using model::Array, model::Map, model::Optional, model::Record, model::String;

constexpr const char* kOriginKey = "parka.origin";

Json Text() { return Optional(String()); }

Json OriginOf(const ServicePlan& plan) {
  return {{kOriginKey, plan.origin == ServicePlan::Origin::kRunAtOnce ? "run" : "schedule"}};
}

Json MetricsOf(const ServicePlan::Group& group) {
  constexpr double kMiB = 1 << 20;
  double logs = 0;
  double log_bytes = 0;
  double base_bytes = 0;
  for (const PlannedSlice& slice : group.slices) {
    logs += static_cast<double>(slice.log_files.size());
    log_bytes += static_cast<double>(slice.log_bytes);
    base_bytes += static_cast<double>(slice.base_bytes);
  }
  return {{"TOTAL_LOG_FILES", logs},
          {"TOTAL_LOG_FILES_SIZE", log_bytes},
          {"TOTAL_IO_READ_MB", (base_bytes + log_bytes) / kMiB},
          {"TOTAL_IO_WRITE_MB", base_bytes / kMiB},
          {"TOTAL_IO_MB", ((2 * base_bytes) + log_bytes) / kMiB}};
}

Json RequestedReplaceSchema() {
  const Json slice = Record("HoodieSliceInfo", {{"dataFilePath", Text()},
                                                {"deltaFilePaths", Optional(Array(String()))},
                                                {"fileId", Text()},
                                                {"partitionPath", Text()},
                                                {"bootstrapFilePath", Text()}});
  const Json group = Record("HoodieClusteringGroup", {{"slices", Optional(Array(slice))},
                                                      {"metrics", Optional(Map("double"))},
                                                      {"numOutputFileGroups", Optional("int")},
                                                      {"extraMetadata", Optional(Map(String()))}});
  const Json strategy =
      Record("HoodieClusteringStrategy",
             {{"strategyClassName", Text()}, {"strategyParams", Optional(Map(String()))}});
  const Json plan =
      Record("HoodieClusteringPlan", {{"inputGroups", Optional(Array(group))},
                                      {"strategy", Optional(strategy)},
                                      {"extraMetadata", Optional(Map(String()))},
                                      {"preserveHoodieMetadata", Optional("boolean")}});
  return Record("HoodieRequestedReplaceMetadata", {{"operationType", Text()},
                                                   {"clusteringPlan", Optional(plan)},
                                                   {"extraMetadata", Optional(Map(String()))}});
}

// The table may have moved since, so stored folders are of no use.
PlannedSlice SliceOf(const Json& json) {
  PlannedSlice slice{
      {MemberOr<std::string>(json, "partitionPath"), MemberOr<std::string>(json, "fileId")},
      MemberOr<std::string>(json, "baseInstantTime"),
      std::string(FileName(MemberOr<std::string>(json, "dataFilePath")))};
  for (const Json& path : Member(json, "deltaFilePaths"))
    slice.log_files.emplace_back(FileName(path.get<std::string>()));
  return slice;
}

}  // namespace

std::vector<FileGroupId> ServicePlan::FileGroups() const {
  std::vector<FileGroupId> ids;
  for (const Group& group : groups) {
    for (const PlannedSlice& slice : group.slices) ids.push_back(slice.group);
  }
  return ids;
}

std::string EncodeCompactionPlan(const ServicePlan& plan) {
  const Json operation =
      Record("HoodieCompactionOperation", {{"baseInstantTime", Text()},
                                           {"deltaFilePaths", Optional(Array(String()))},
                                           {"dataFilePath", Text()},
                                           {"fileId", Text()},
                                           {"partitionPath", Text()},
                                           {"metrics", Optional(Map("double"))}});
  const Json schema = Record("HoodieCompactionPlan", {{"operations", Optional(Array(operation))},
                                                      {"extraMetadata", Optional(Map(String()))},
                                                      {"version", Optional("int")}});
  Json operations = Json::array();
  for (const ServicePlan::Group& group : plan.groups) {
    const PlannedSlice& slice = group.slices.at(0);
    operations.push_back(
        {{"baseInstantTime", slice.base_instant},
         {"deltaFilePaths", slice.log_files},
         {"dataFilePath", slice.base_file.empty() ? Json() : Json(slice.base_file)},
         {"fileId", slice.group.file_id},
         {"partitionPath", slice.group.partition},
         {"metrics", MetricsOf(group)}});
  }
  // Version 2 is that of bare file names.
  return WriteAvroDocument(
      schema.dump(),
      {{"operations", operations}, {"extraMetadata", OriginOf(plan)}, {"version", 2}});
}

std::string EncodeClusteringPlan(const ServicePlan& plan, const std::string& table_path) {
  Json groups = Json::array();
  for (const ServicePlan::Group& group : plan.groups) {
    Json slices = Json::array();
    for (const PlannedSlice& slice : group.slices) {
      const std::string folder = JoinPath(table_path, slice.group.partition);
      slices.push_back(
          {{"dataFilePath", slice.base_file.empty() ? "" : JoinPath(folder, slice.base_file)},
           {"deltaFilePaths", AbsolutePaths(folder, slice.log_files)},
           {"fileId", slice.group.file_id},
           {"partitionPath", slice.group.partition},
           {"bootstrapFilePath", ""}});
    }
    groups.push_back({{"slices", slices},
                      {"metrics", MetricsOf(group)},
                      {"numOutputFileGroups", group.output_files},
                      {"extraMetadata", Json::object()}});
  }
  const Json strategy = {
      {"strategyClassName",
       "org.apache.hudi.client.clustering.run.strategy.SparkSortAndSizeExecutionStrategy"},
      {"strategyParams", plan.parameters}};
  return WriteAvroDocument(RequestedReplaceSchema().dump(), {{"operationType", "CLUSTER"},
                                                             {"extraMetadata", Json::object()},
                                                             {"clusteringPlan",
                                                              {{"inputGroups", groups},
                                                               {"strategy", strategy},
                                                               {"extraMetadata", OriginOf(plan)},
                                                               {"preserveHoodieMetadata", true}}}});
}

std::string EncodeOverwriteRequest() {
  return WriteAvroDocument(RequestedReplaceSchema().dump(), Json::object());
}

ServicePlan ParseServicePlan(std::string_view bytes) {
  if (bytes.empty()) return {};
  const Json document = ReadAvroDocument(bytes);
  const Json& json = document.contains("clusteringPlan") ? document["clusteringPlan"] : document;
  ServicePlan plan{.parameters = MemberOr<Properties>(Member(json, "strategy"), "strategyParams")};
  for (const Json& operation : Member(json, "operations"))
    plan.groups.push_back({{SliceOf(operation)}});
  for (const Json& input : Member(json, "inputGroups")) {
    plan.groups.push_back({{}, MemberOr<std::int64_t>(input, "numOutputFileGroups", 1)});
    for (const Json& slice : Member(input, "slices"))
      plan.groups.back().slices.push_back(SliceOf(slice));
  }
  if (const auto origin = MemberOr<std::string>(Member(json, "extraMetadata"), kOriginKey);
      !origin.empty()) {
    plan.origin =
        origin == "run" ? ServicePlan::Origin::kRunAtOnce : ServicePlan::Origin::kScheduled;
  }
  return plan;
}

}  // namespace parka
