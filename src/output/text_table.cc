#include "output/text_table.h"

#include <algorithm>
#include <format>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/text.h"
#include "schema/value_text.h"

namespace parka {
namespace {

constexpr std::size_t kRowsToMeasure = 1000;
constexpr std::size_t kWidestColumn = 60;

// std::format pads by the columns that text takes on a terminal, so the padding tells how many.
std::size_t DisplayWidth(const std::string& text) {
  return kWidestColumn - (std::formatted_size("{:{}}", text, kWidestColumn) - text.size());
}

}  // namespace

TextTable::TextTable(const arrow::Schema& schema) {
  for (const auto& field : schema.fields()) {
    header_.push_back(Printable(field->name()));
    is_number_.push_back(arrow::is_numeric(field->type()->id()) ||
                         arrow::is_decimal(field->type()->id()));
  }
}

std::string TextTable::Add(const arrow::RecordBatch& rows) {
  const std::vector<ColumnView> columns = ViewColumns(rows);
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    Line& line = pending_.emplace_back();
    for (const ColumnView& column : columns) {
      std::string text = column.IsNull(row) ? "NULL" : "";
      if (text.empty()) AppendText(column, row, text);
      line.push_back(Printable(text));
    }
  }
  rows_ += rows.num_rows();
  return widths_.empty() && pending_.size() < kRowsToMeasure ? "" : Flush();
}

std::string TextTable::Finish() {
  return Flush() + std::format("({} {})\n", rows_, rows_ == 1 ? "row" : "rows");
}

std::string TextTable::Flush() {
  std::string out;
  if (widths_.empty() && !header_.empty()) {
    Line rules;
    for (std::size_t i = 0; i < header_.size(); ++i) {
      std::size_t width = std::max<std::size_t>(DisplayWidth(header_[i]), 1);
      for (const Line& line : pending_) width = std::max(width, DisplayWidth(line[i]));
      widths_.push_back(width);
      rules.emplace_back(width, '-');
    }
    out = Format(header_) + Format(rules);
  }
  for (const Line& line : std::exchange(pending_, {})) out += Format(line);
  return out;
}

std::string TextTable::Format(const Line& line) const {
  std::string out;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool is_last = i + 1 == line.size();
    if (is_number_[i]) {
      out += std::format("{:>{}}", line[i], widths_[i]);
    } else {
      out += is_last ? line[i] : std::format("{:<{}}", line[i], widths_[i]);
    }
    out += is_last ? "\n" : "  ";
  }
  return out;
}

}  // namespace parka
