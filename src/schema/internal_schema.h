#pragma once

#include <string>
#include <string_view>

#include "base/batches.h"

namespace parka {

// Writes the JSON of schema-on-read, which gives each column an id.

// The schema for `columns`, meta columns included, as of the instant `version`. A column keeps the
// id that its former name has in `previous`, which may be empty. New ids are higher than any in
// `history`, so a dropped column's values never return.
std::string EncodeInternalSchema(const arrow::Schema& columns, std::string_view previous,
                                 std::string_view history, std::string_view version);

// `history` may be empty.
std::string WithNewestSchema(std::string_view history, std::string_view schema);

// Without the schemas that came after an instant.
std::string HistoryUntil(std::string_view history, std::string_view time);

}  // namespace parka
