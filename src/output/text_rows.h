#pragma once

#include <string>

#include <arrow/type_fwd.h>

namespace parka {

std::string FormatJsonLines(const arrow::RecordBatch& rows);

// A null is an empty cell, and an empty string is "". With `guards_formulas`, text that a
// spreadsheet would run gets a leading apostrophe.
std::string FormatCsvHeader(const arrow::Schema& schema);
std::string FormatCsv(const arrow::RecordBatch& rows, bool guards_formulas);

}  // namespace parka
