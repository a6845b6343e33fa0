#pragma once

#include <string_view>

#include <simdjson.h>

#include "base/fail.h"
#include "base/text.h"
#include "input/json_value.h"

namespace parka {

namespace ondemand = simdjson::ondemand;

static_assert(kJsonPadding >= simdjson::SIMDJSON_PADDING);

// The text of a number, or of the NaN and Infinity that Python writes for one.
inline std::string_view NumberText(ondemand::value& value) { return Trim(value.raw_json_token()); }

inline void RequireNull(ondemand::value& value) {
  if (!value.is_null()) throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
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
    Fail(ErrorKind::kBadInput, "{} is malformed or truncated JSON ({})", Quote(json), error.what());
  }
}

}  // namespace parka
