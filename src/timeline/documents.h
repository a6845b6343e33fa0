#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

namespace parka {

// Helpers for the Avro documents on a timeline, whose fields differ between releases.

// Null if the field is missing, and a null is empty when iterated.
const nlohmann::json& Member(const nlohmann::json& record, std::string_view name);

template <typename T>
T MemberOr(const nlohmann::json& record, std::string_view name, T fallback = {}) {
  const nlohmann::json& value = Member(record, name);
  return value.is_null() ? fallback : value.get<T>();
}

nlohmann::json AbsolutePaths(const std::string& folder, const std::vector<std::string>& names);

// Builders of schemas for Java's generated classes. Those decode by name, and fill a missing field
// with its default.
namespace model {

nlohmann::json String();
nlohmann::json Optional(const nlohmann::json& type);
nlohmann::json Array(const nlohmann::json& items);
nlohmann::json Map(const nlohmann::json& values);
nlohmann::json Record(std::string_view name,
                      std::initializer_list<std::pair<std::string_view, nlohmann::json>> fields);

}  // namespace model
}  // namespace parka
