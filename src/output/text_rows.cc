#include "output/text_rows.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "output/json_rows.h"
#include "schema/value_text.h"

namespace parka {
namespace {

// A sign before nothing but digits and punctuation, as in a phone number, calls no function.
bool IsFormula(std::string_view text) {
  if (text.starts_with('+') || text.starts_with('-')) {
    return text.find_first_not_of("0123456789+-.,() ") != std::string_view::npos;
  }
  return !text.empty() && std::string_view("=@\t\r").contains(text[0]);
}

void AppendCsvCell(std::string_view text, bool guards_formulas, std::string& out) {
  const bool is_guarded = guards_formulas && IsFormula(text);
  // Spreadsheets in some locales split at semicolons and tabs as well.
  if (!is_guarded && !text.empty() && text.find_first_of(",;\t\"\r\n") == std::string_view::npos) {
    out += text;
    return;
  }
  out += is_guarded ? "\"'" : "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

}  // namespace

std::string FormatJsonLines(const arrow::RecordBatch& rows) {
  const JsonRows objects(rows);
  std::string out;
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    objects.Append(row, out);
    out += '\n';
  }
  return out;
}

std::string FormatCsvHeader(const arrow::Schema& schema) {
  std::string out;
  for (int i = 0; i < schema.num_fields(); ++i) {
    AppendCsvCell(schema.field(i)->name(), /*guards_formulas=*/true, out);
    out += i + 1 < schema.num_fields() ? ',' : '\n';
  }
  return out;
}

std::string FormatCsv(const arrow::RecordBatch& rows, bool guards_formulas) {
  const std::vector<ColumnView> columns = ViewColumns(rows);
  std::string out;
  std::string text;
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    for (const ColumnView& column : columns) {
      if (!column.IsNull(row)) {
        text.clear();
        AppendText(column, row, text);
        AppendCsvCell(text, guards_formulas && column.id() == arrow::Type::STRING, out);
      } else if (columns.size() == 1) {
        out += "\"\"";  // Readers skip a blank line, and would lose the row.
      }
      out += &column == &columns.back() ? '\n' : ',';
    }
  }
  return out;
}

}  // namespace parka
