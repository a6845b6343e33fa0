#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include <simdjson.h>

#include "base/fail.h"
#include "base/text.h"
#include "input/input_stream.h"
#include "input/json_value.h"

namespace parka {

namespace ondemand = simdjson::ondemand;

static_assert(kJsonPadding >= simdjson::SIMDJSON_PADDING);

struct NameHash : std::hash<std::string_view> {
  using is_transparent = void;
};

// A field's index by each spelling of its name so far, since treating a name takes time.
using Spellings = std::unordered_map<std::string, int, NameHash, std::equal_to<>>;

// The text of a number, or of the NaN and Infinity that Python writes for one.
inline std::string_view NumberText(ondemand::value& value) { return Trim(value.raw_json_token()); }

inline void RequireNull(ondemand::value& value) {
  if (!value.is_null()) throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
}

// Calls visit(name, value) for each field. Copying one out of its result, as the usual loop does,
// would cost a sixth of the parsing.
template <typename Visit>
void VisitFields(ondemand::value& value, const Visit& visit) {
  ondemand::object object = value.get_object();
  for (simdjson::simdjson_result<ondemand::field> result : object) {
    if (result.error() != simdjson::SUCCESS) throw simdjson::simdjson_error(result.error());
    ondemand::field& field = result.value_unsafe();
    const std::string_view name = field.unescaped_key();
    visit(name, field.value());
  }
}

// Calls visit() with the one value that `json` holds.
template <typename Visit>
void VisitJson(ondemand::parser& parser, std::string_view json, const Visit& visit) {
  try {
    ondemand::document document = parser.iterate(json, json.size() + kJsonPadding);
    ondemand::value value = document.get_value();
    visit(value);
    if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::UTF8_ERROR)
      Fail(ErrorKind::kBadInput, "the text is not valid UTF-8; {}", kEncodingAdvice);
    Fail(ErrorKind::kBadInput, "{} is malformed or truncated JSON ({})", Quote(json), error.what());
  }
}

}  // namespace parka
