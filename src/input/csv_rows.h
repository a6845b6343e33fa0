#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/csv/parser.h>

#include "base/fail.h"
#include "write/source.h"

namespace parka {

struct CsvRow {
  std::string_view text;
  int cells;
};

// The rows of a text, without those that have only spaces and delimiters.
std::vector<CsvRow> SplitCsvRows(std::string_view text, char delimiter);
std::vector<std::string> SplitCsvCells(std::string_view row, char delimiter);

// The length of the rows that end within the text.
std::size_t WholeCsvRows(std::string_view text, char delimiter);

// Arrow's parser would take the quote in `a, "b, c"` for part of a value.
std::string WithoutPadding(std::string_view text, char delimiter);

// The cells of a text's rows, by column.
class CsvCells {
 public:
  // Blank rows do not count. Those of another width do, but have no cells.
  CsvCells(std::string_view text, char delimiter, int width);

  std::int64_t size() const { return parser_->num_rows(); }
  const std::vector<BadRow>& misshapen() const { return misshapen_; }

  // Among all the rows that count.
  std::int64_t RowAt(std::int64_t index) const { return rows_.empty() ? index : rows_[index]; }

  // visit(index, text, is_null). An empty cell is null, and "" is the empty string.
  template <typename Visit>
  void ForEach(int column, const Visit& visit) const {
    std::int64_t index = 0;
    std::string unmasked;
    Check(parser_->VisitColumn(column,
                               [&](const std::uint8_t* data, std::uint32_t size, bool quoted) {
                                 std::string_view text(reinterpret_cast<const char*>(data), size);
                                 if (mask_ != '\0') text = unmasked = Unmask(text);
                                 visit(index++, text, size == 0 && !quoted);
                                 return arrow::Status::OK();
                               }));
  }

 private:
  bool HasBlankRow() const;
  std::string Unmask(std::string_view cell) const;

  char mask_ = '\0';  // What the parser was given for NUL.
  std::unique_ptr<arrow::csv::BlockParser> parser_;
  std::vector<BadRow> misshapen_;
  std::vector<std::int64_t> rows_;
};

}  // namespace parka
