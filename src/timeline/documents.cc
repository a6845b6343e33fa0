#include "timeline/documents.h"

#include "storage/files.h"

namespace parka {

using Json = nlohmann::json;

const Json& Member(const Json& record, std::string_view name) {
  static const Json kMissing;
  const auto found = record.find(name);
  return found == record.end() ? kMissing : *found;
}

Json AbsolutePaths(const std::string& folder, const std::vector<std::string>& names) {
  Json paths = Json::array();
  for (const std::string& name : names) paths.push_back(JoinPath(folder, name));
  return paths;
}

namespace model {

// Without this tag, Java would decode into its Utf8 class and then fail to cast.
Json String() { return {{"type", "string"}, {"avro.java.string", "String"}}; }

Json Optional(const Json& type) { return Json::array({"null", type}); }

Json Array(const Json& items) { return {{"type", "array"}, {"items", items}}; }

Json Map(const Json& values) {
  return {{"type", "map"}, {"values", values}, {"avro.java.string", "String"}};
}

Json Record(std::string_view name,
            std::initializer_list<std::pair<std::string_view, Json>> fields) {
  Json record = {{"type", "record"}, {"name", name}, {"namespace", "org.apache.hudi.avro.model"}};
  for (const auto& [field, type] : fields)
    record["fields"].push_back({{"name", field}, {"type", type}});
  return record;
}

}  // namespace model
}  // namespace parka
