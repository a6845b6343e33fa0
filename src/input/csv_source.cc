#include <algorithm>
#include <format>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <ranges>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <simdjson.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "base/text.h"
#include "input/csv_habits.h"
#include "input/csv_layout.h"
#include "input/csv_margins.h"
#include "input/csv_rows.h"
#include "input/input_stream.h"
#include "input/json_value.h"
#include "input/text_source.h"
#include "schema/column_error.h"
#include "schema/column_names.h"

namespace parka {
namespace {

using Reasons = std::map<std::int64_t, std::string>;  // By row of a part.

// What one pass over the whole file shows.
struct Survey {
  std::vector<TextType> types;
  std::vector<Habits> habits;
  std::optional<std::size_t> first_uneven_part;
};

class CsvSource final : public TextSource {
 public:
  CsvSource(const InputFile& input, const InputOptions& given)
      : TextSource(input, given), layout_(FindCsvLayout(input, given)) {
    CutIntoParts(layout_.first_row, [this](std::string_view text) { return WholeRows(text); });
  }

  SchemaPtr InferSchema(const TypeHints& hints, Executor& executor) const override {
    const Survey& survey = Surveyed(executor);
    if (const auto part = survey.first_uneven_part; part && !hints.skips_bad_rows)
      AtPart(*this, *part, [&] { ReadRequest().Refuse(Parse(*part).cells.misshapen().at(0)); });

    const NameIndex table(hints.table ? hints.table->fields() : arrow::FieldVector());
    arrow::FieldVector fields;
    for (int column = 0; column < width(); ++column) {
      const std::string& name = layout_.names[column];
      if (name.empty()) continue;
      const TextType& type = survey.types[column];
      const auto mark =
          options().decimal_mark ? options().decimal_mark : survey.habits[column].decimal_mark;
      const bool is_identifier = NamesColumn(hints.identifiers, name);
      const int index = table.Find(name);
      if (index < 0) {
        fields.push_back(arrow::field(ToColumnName(name), type.Choose(mark, is_identifier)));
        continue;
      }
      const auto& known = hints.table->field(index);
      fields.push_back(known->WithType(known->type()->num_fields() > 0
                                           ? InferNested(column, *known, hints, executor)
                                           : type.Widen(known->type(), mark, is_identifier)));
    }
    return arrow::schema(std::move(fields));
  }

  void Read(std::size_t part, const ReadRequest& request,
            const std::function<void(const BatchPtr&)>& take) const override {
    const NameIndex names(request.columns->fields());
    std::vector<int> wanted;
    arrow::FieldVector fields;
    for (int column = 0; column < width(); ++column) {
      const std::string& name = layout_.names[column];
      const int index = name.empty() ? -1 : MatchColumn(request, names, name);
      if (index < 0) continue;
      wanted.push_back(column);
      fields.push_back(request.columns->field(index));
    }

    const Parsed parsed = Parse(part);
    Reasons bad;
    for (const BadRow& row : parsed.cells.misshapen()) bad.emplace(row.row, row.reason);
    FindUnnamedValues(parsed.cells, bad);
    // A row that one column refuses must be missing from all, which takes a second pass.
    arrow::ArrayVector columns;
    for (std::optional<std::size_t> known; known != bad.size();) {
      if (!bad.empty() && !request.set_aside) break;
      known = bad.size();
      columns.clear();
      for (const auto [column, field] : std::views::zip(wanted, fields))
        columns.push_back(ReadColumn(parsed, column, field->type(), request, bad));
    }
    const std::int64_t rows =
        parsed.cells.size() + std::ssize(parsed.cells.misshapen()) - std::ssize(bad);
    for (auto& [row, reason] : bad) request.Refuse({row, std::move(reason)});
    take(arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows, std::move(columns)));
  }

 private:
  struct Parsed {
    CsvCells cells;
    bool is_utf8;
  };

  int width() const { return static_cast<int>(layout_.names.size()); }

  std::size_t WholeRows(std::string_view text) const {
    if (!layout_.is_padded) return WholeCsvRows(text, layout_.delimiter);
    // Both texts have the same line ends.
    const std::string bare = WithoutPadding(text, layout_.delimiter);
    std::size_t end = text.size();
    const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
    const std::size_t whole = WholeCsvRows(bare, layout_.delimiter);
    if (whole == 0) return 0;
    for (auto left = std::ranges::count_if(bare.substr(whole - 1), is_line_end); left > 0; --left)
      end = text.find_last_of("\r\n", end - 1);
    return end + 1;
  }

  std::string TextOf(std::size_t part) const override {
    std::string text = TextSource::TextOf(part);
    return layout_.is_padded ? WithoutPadding(text, layout_.delimiter) : std::move(text);
  }

  std::vector<std::string_view> RowsIn(std::string_view text) const override {
    return SplitCsvRows(text, layout_.delimiter) | std::views::transform(&CsvRow::text) |
           std::ranges::to<std::vector>();
  }

  Parsed Parse(std::size_t part) const {
    std::string text = TextOf(part);
    if (part + 1 == parts()) CheckEnd(text += '\n');
    return {CsvCells(text, layout_.delimiter, width()), simdjson::validate_utf8(text)};
  }

  void CheckEnd(std::string& text) const {
    const std::vector<std::string_view> rows = RowsIn(text);
    if (rows.empty()) return;
    const std::int64_t last = std::ssize(rows) - 1;
    // The parser itself would take the end of the file for the closing quote.
    if (WholeCsvRows(text, layout_.delimiter) < text.size())
      FailAtRow(last, "a quoted value is never closed; the file may be truncated");
    if (options().totals_row == TotalsRow::kKeep ||
        !IsTotalsRow(SplitCsvCells(rows.back(), layout_.delimiter))) {
      return;
    }
    if (!options().totals_row) {
      FailAtRow(last, "{} looks like a row of totals; add --totals-row skip or --totals-row keep",
                Quote(rows.back()));
    }
    text.resize(std::to_address(rows.back().begin()) - text.data());
  }

  const Survey& Surveyed(Executor& executor) const {
    const std::scoped_lock lock(survey_mutex_);
    if (survey_) return *survey_;
    Survey survey{std::vector<TextType>(width())};
    std::mutex mutex;
    ParallelFor(executor, parts(), [&](std::size_t part) {
      AtPart(*this, part, [&] {
        const CsvCells cells = Parse(part).cells;
        std::vector<TextType> types(width());
        for (int column = 0; column < width(); ++column) {
          cells.ForEach(column, [&](std::int64_t /*index*/, std::string_view text,
                                    bool /*is_null*/) { types[column].Add(text, options()); });
        }
        const std::scoped_lock adding(mutex);
        for (int column = 0; column < width(); ++column) survey.types[column].Add(types[column]);
        if (!cells.misshapen().empty())
          survey.first_uneven_part = std::min(part, survey.first_uneven_part.value_or(part));
      });
    });
    survey.habits = SettleHabits(survey.types, PointRuleFor(layout_.delimiter));
    return survey_.emplace(std::move(survey));
  }

  // The cells hold JSON, which may bring fields of its own. Loading names those that are not JSON.
  TypePtr InferNested(int column, const arrow::Field& known, const TypeHints& hints,
                      Executor& executor) const {
    const auto find = [&](std::size_t part, JsonTypeFinder& finder) {
      Parse(part).cells.ForEach(
          column, [&](std::int64_t /*index*/, std::string_view text, bool /*is_null*/) {
            const simdjson::padded_string json(text);
            if (IsWellFormedJson(json)) finder.Add(json);
          });
    };
    return FindJsonTypes(*this, known.type(), options(), executor, find)
        .ValueType(known.name(), hints);
  }

  void FindUnnamedValues(const CsvCells& cells, Reasons& bad) const {
    for (int column = 0; column < width(); ++column) {
      if (!layout_.names[column].empty()) continue;
      cells.ForEach(column, [&](std::int64_t index, std::string_view text, bool /*is_null*/) {
        if (Trim(text).empty()) return;
        bad.try_emplace(cells.RowAt(index),
                        std::format("{} is in column {}, which the header does not name; if the "
                                    "header is further down, give --skip-rows",
                                    Quote(text), column + 1));
      });
    }
  }

  // Leaves out the rows in `bad`, and adds to them. Then the result is of no use.
  ArrayPtr ReadColumn(const Parsed& parsed, int column, const TypePtr& type,
                      const ReadRequest& request, Reasons& bad) const {
    CellReader reader(options(), PointRuleFor(layout_.delimiter), [&] { return HabitsOf(column); });
    JsonValueReader json(options());
    ColumnBuilder builder(type);
    builder.Reserve(parsed.cells.size());
    const bool is_nested = type->num_fields() > 0;
    parsed.cells.ForEach(column, [&](std::int64_t index, std::string_view text, bool is_null) {
      const std::int64_t row = parsed.cells.RowAt(index);
      if (!bad.empty() && bad.contains(row)) return;
      try {
        if (!parsed.is_utf8 && !simdjson::validate_utf8(text))
          Fail(ErrorKind::kBadInput, "the value is not a valid UTF-8 string; {}", kEncodingAdvice);
        if (is_null || (is_nested && reader.IsNull(text, builder))) {
          builder.AppendNull();
        } else {
          is_nested ? json.AppendText(text, builder) : reader.Append(text, builder);
        }
      } catch (const Error& error) {
        const std::string reason =
            std::format("column {}: {}", Quote(layout_.names[column]), error.what());
        if (!request.set_aside || IsColumnError(error)) ThrowLike(error, reason, row);
        bad.emplace(row, reason);
        if (is_nested) builder = ColumnBuilder(type);  // It holds half a value.
      }
    });
    return builder.Finish();
  }

  Habits HabitsOf(int column) const {
    try {
      return Surveyed(*ThreadPool(1)).habits[column];
    } catch (const Error& error) {
      throw ColumnError(std::format("the rest of the file cannot be read: {}", error.what()));
    }
  }

  CsvLayout layout_;
  mutable std::mutex survey_mutex_;
  mutable std::optional<Survey> survey_;
};

}  // namespace

SourcePtr OpenCsvSource(const InputFile& file, const InputOptions& options) {
  return std::make_shared<CsvSource>(file, options);
}

}  // namespace parka
