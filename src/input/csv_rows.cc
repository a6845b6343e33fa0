#include "input/csv_rows.h"

#include <algorithm>
#include <format>
#include <functional>
#include <limits>
#include <ranges>

#include <arrow/buffer.h>
#include <arrow/csv/chunker.h>

#include "base/text.h"

namespace parka {
namespace {

using arrow::csv::BlockParser;
using arrow::csv::InvalidRow;

arrow::csv::ParseOptions OptionsFor(char delimiter) {
  arrow::csv::ParseOptions options;
  options.delimiter = delimiter;
  options.newlines_in_values = true;
  return options;
}

// Arrow's fast search takes a NUL for the end of the text, and misses the quote or delimiter after
// it. So the parser gets another byte in its place: one that the text lacks, as UTF-8 always does.
class MaskedText {
 public:
  explicit MaskedText(std::string_view text) : view_(text) {
    if (!text.contains('\0')) return;
    for (mask_ = '\xF5'; mask_ != '\xFF' && text.contains(mask_);) ++mask_;
    copy_ = text;
    std::ranges::replace(copy_, '\0', mask_);
    view_ = copy_;
  }
  MaskedText(const MaskedText&) = delete;
  MaskedText& operator=(const MaskedText&) = delete;

  std::string_view view() const { return view_; }
  char mask() const { return mask_; }

 private:
  std::string_view view_;
  std::string copy_;
  char mask_ = '\0';
};

// A width of -1 takes that of the first row.
std::unique_ptr<BlockParser> Parse(std::string_view text, char delimiter, int width,
                                   const std::function<void(const InvalidRow&)>& skip) {
  arrow::csv::ParseOptions options = OptionsFor(delimiter);
  options.invalid_row_handler = [&skip](const InvalidRow& row) {
    skip(row);
    return arrow::csv::InvalidRowResult::Skip;
  };
  auto parser = std::make_unique<BlockParser>(
      options, width, 0, width < 0 ? 1 : std::numeric_limits<std::int32_t>::max());
  std::uint32_t length = 0;
  Check(parser->ParseFinal(text, &length));
  return parser;
}

// A lone "" is the empty string of a single column.
bool IsBlank(std::string_view row, char delimiter) {
  const bool has_cells = row.contains(delimiter);
  return std::ranges::all_of(std::views::split(row, delimiter), [&](const auto& cell) {
    const std::string_view text = Trim(std::string_view(cell));
    return text.empty() || (has_cells && text == "\"\"");
  });
}

}  // namespace

std::vector<CsvRow> SplitCsvRows(std::string_view text, char delimiter) {
  std::vector<CsvRow> rows;
  // No row has no cells, so the parser hands over each with its text.
  const MaskedText masked(text);
  Parse(masked.view(), delimiter, 0, [&](const InvalidRow& row) {
    std::string_view line = text.substr(row.text.begin() - masked.view().begin(), row.text.size());
    while (line.ends_with('\r') || line.ends_with('\n')) line.remove_suffix(1);
    if (!IsBlank(line, delimiter)) rows.push_back({line, row.actual_columns});
  });
  return rows;
}

std::vector<std::string> SplitCsvCells(std::string_view row, char delimiter) {
  std::vector<std::string> cells;
  const MaskedText masked(row);
  const auto parser = Parse(masked.view(), delimiter, -1, [](const InvalidRow& /*row*/) {});
  if (parser->num_rows() == 0) return cells;
  Check(parser->VisitLastRow([&](const std::uint8_t* data, std::uint32_t size, bool /*quoted*/) {
    cells.emplace_back(Trim(std::string_view(reinterpret_cast<const char*>(data), size)));
    std::ranges::replace(cells.back(), masked.mask(), '\0');
    return arrow::Status::OK();
  }));
  return cells;
}

std::size_t WholeCsvRows(std::string_view text, char delimiter) {
  const MaskedText masked(text);
  BufferPtr whole;
  BufferPtr partial;
  Check(arrow::csv::MakeChunker(OptionsFor(delimiter))
            ->Process(std::make_shared<arrow::Buffer>(masked.view()), &whole, &partial));
  return whole->size();
}

std::string WithoutPadding(std::string_view text, char delimiter) {
  enum : std::uint8_t { kRowStart, kCellStart, kBare, kQuoted, kAfterQuote } state = kRowStart;
  std::string out;
  out.reserve(text.size());
  for (const char c : text) {
    if (state == kCellStart && c == ' ') continue;
    out += c;
    if (state == kQuoted) {
      if (c == '"') state = kAfterQuote;
    } else if (c == delimiter) {
      state = kCellStart;
    } else if (c == '\n' || c == '\r') {
      state = kRowStart;
    } else {
      state = c == '"' && state != kBare ? kQuoted : kBare;
    }
  }
  return out;
}

CsvCells::CsvCells(std::string_view text, char delimiter, int width) {
  bool is_even = true;
  const auto note = [&](const InvalidRow& /*row*/) { is_even = false; };
  const MaskedText masked(text);
  mask_ = masked.mask();
  parser_ = Parse(masked.view(), delimiter, width, note);
  if (is_even && !HasBlankRow()) return;

  std::string even;
  for (const auto [number, row] : std::views::enumerate(SplitCsvRows(masked.view(), delimiter))) {
    if (row.cells == width) {
      (even += row.text) += '\n';
      rows_.push_back(number);
    } else {
      misshapen_.push_back(
          {number,
           std::format(
               "found {} values where the header has {} columns{}", row.cells, width,
               width == 1 ? "; --skip-rows passes over a title, and --delimiter names the separator"
                          : "")});
    }
  }
  parser_ = Parse(even, delimiter, width, note);
}

std::string CsvCells::Unmask(std::string_view cell) const {
  std::string text(cell);
  std::ranges::replace(text, mask_, '\0');
  return text;
}

bool CsvCells::HasBlankRow() const {
  std::vector<char> has_value(size());
  std::int64_t blank = size();
  for (int column = 0; column < parser_->num_cols() && blank > 0; ++column) {
    ForEach(column, [&](std::int64_t index, std::string_view text, bool /*is_null*/) {
      if (has_value[index] != 0 || Trim(text).empty()) return;
      has_value[index] = 1;
      --blank;
    });
  }
  return blank > 0;
}

}  // namespace parka
