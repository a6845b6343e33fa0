#include "cli/input_flags.h"

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

namespace parka {
namespace {

constexpr const char* kGroup = "Input";

template <typename Value>
void AddChoice(CLI::App& command, const std::string& flag, std::optional<Value>& target,
               const std::map<std::string, Value>& choices, const std::string& help) {
  command
      .add_option_function<std::string>(
          flag, [&target, choices](const std::string& word) { target = choices.at(word); }, help)
      ->check(CLI::IsMember(choices | std::views::keys | std::ranges::to<std::vector>()))
      ->group(kGroup);
}

char ParseDelimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1) throw CLI::ValidationError("--delimiter", "give one character, or tab");
  return text[0];
}

}  // namespace

void AddInputFlags(CLI::App& command, InputOptions& options) {
  AddChoice(command, "--input-format", options.format,
            {{"csv", InputFormat::kCsv},
             {"tsv", InputFormat::kCsv},
             {"json", InputFormat::kJson},
             {"jsonl", InputFormat::kJson},
             {"parquet", InputFormat::kParquet},
             {"avro", InputFormat::kAvro},
             {"orc", InputFormat::kOrc},
             {"arrow", InputFormat::kArrow}},
            "By default the content tells");
  command.add_option("--encoding", options.encoding, "Of text, such as windows-1252 or utf-16")
      ->type_name("NAME")
      ->group(kGroup);
  command
      .add_option_function<std::string>(
          "--delimiter", [&](const std::string& text) { options.delimiter = ParseDelimiter(text); },
          "Between the cells of CSV: one character, or tab")
      ->type_name("CHAR")
      ->group(kGroup);
  command
      .add_option_function<std::int64_t>(
          "--skip-rows", [&](std::int64_t lines) { options.skip_rows = lines; },
          "The number of lines above the header of CSV")
      ->type_name("N")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""))
      ->group(kGroup);
  AddChoice(command, "--totals-row", options.totals_row,
            {{"skip", TotalsRow::kSkip}, {"keep", TotalsRow::kKeep}},
            "What to do with a last row of CSV that is labelled as a total");
  CLI::Option* const comma = command.add_flag_callback(
      "--decimal-comma", [&] { options.decimal_mark = DecimalMark::kComma; },
      "Numbers are written like 1.234,5");
  CLI::Option* const point = command.add_flag_callback(
      "--decimal-point", [&] { options.decimal_mark = DecimalMark::kPoint; },
      "Numbers are written like 1,234.5");
  comma->group(kGroup)->excludes(point->group(kGroup));
  AddChoice(command, "--date-order", options.date_order,
            {{"dmy", DateOrder::kDayFirst}, {"mdy", DateOrder::kMonthFirst}},
            "Whether 01/02/2024 has the day or the month first");
  command
      .add_option_function<std::string>(
          "--null", [&](const std::string& text) { options.nulls.push_back(text); },
          "A text that means null in any column; may be repeated")
      ->type_name("TEXT")
      ->trigger_on_parse()
      ->group(kGroup);
}

}  // namespace parka
