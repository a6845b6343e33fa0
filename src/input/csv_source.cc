#include <algorithm>
#include <limits>
#include <mutex>

#include <arrow/csv/chunker.h>
#include <arrow/csv/parser.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "base/text.h"
#include "input/json_value.h"
#include "input/text_source.h"
#include "input/text_type.h"
#include "schema/value_parse.h"

namespace parka {
namespace {

using arrow::csv::BlockParser;

constexpr std::int32_t kAllRows = std::numeric_limits<std::int32_t>::max();

// visit(row, text, is_null). An empty cell is null, and "" is the empty string.
template <typename Visit>
void ForEachCell(const BlockParser& parser, int column, const Visit& visit) {
  std::int64_t row = 0;
  Check(parser.VisitColumn(column, [&](const std::uint8_t* data, std::uint32_t size, bool quoted) {
    visit(row++, std::string_view(reinterpret_cast<const char*>(data), size), size == 0 && !quoted);
    return arrow::Status::OK();
  }));
}

void AppendCell(std::string_view text, bool is_null, ColumnBuilder& column) {
  if (is_null || (column.id() != arrow::Type::STRING && column.id() != arrow::Type::BINARY &&
                  Trim(text).empty())) {
    column.AppendNull();
  } else if (!column.children().empty()) {
    AppendJsonText(text, column);
  } else if (!AppendParsed(text, column)) {
    FailOnValue(Quote(text), column);
  }
}

class CsvSource final : public TextSource {
 public:
  explicit CsvSource(InputFile input) : TextSource(std::move(input)) {
    options_.newlines_in_values = true;
    const std::int64_t start = file().TextStart();
    CutIntoParts(start + ReadHeader(start),
                 [this](std::string_view text) { return WholeRows(text); });
  }

  SchemaPtr InferSchema(const TypeHints& hints, Executor& executor) const override {
    std::vector<TextType> types(names_.size());
    std::mutex mutex;
    ParallelFor(executor, parts(), [&](std::size_t part) {
      AtPart(*this, part, [&] {
        const auto parser = Parse(part);
        for (int column = 0; column < std::ssize(names_); ++column) {
          TextType type;
          ForEachCell(*parser, column,
                      [&](std::int64_t /*row*/, std::string_view text, bool /*is_null*/) {
                        if (!text.empty()) type.Add(text);
                      });
          const std::scoped_lock lock(mutex);
          types[column].Add(type);
        }
      });
    });
    arrow::FieldVector fields;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      fields.push_back(arrow::field(
          names_[i], types[i].Choose(std::ranges::contains(hints.identifiers, names_[i]))));
    }
    return arrow::schema(std::move(fields));
  }

  void Read(std::size_t part, const ReadRequest& request,
            const std::function<void(const BatchPtr&)>& take) const override {
    const auto parser = Parse(part);
    arrow::FieldVector fields;
    arrow::ArrayVector columns;
    for (int column = 0; column < std::ssize(names_); ++column) {
      const int index = MatchColumn(request, names_[column]);
      if (index < 0) continue;
      fields.push_back(request.columns->field(index));
      ColumnBuilder builder(fields.back()->type());
      builder.Reserve(parser->num_rows());
      ForEachCell(*parser, column, [&](std::int64_t row, std::string_view text, bool is_null) {
        try {
          AppendCell(text, is_null, builder);
        } catch (const Error& error) {
          FailAtRow(row, "column {}: {}", Quote(names_[column]), error.what());
        }
      });
      columns.push_back(builder.Finish());
    }
    take(arrow::RecordBatch::Make(arrow::schema(std::move(fields)), parser->num_rows(),
                                  std::move(columns)));
  }

 private:
  // Returns the header's length.
  std::int64_t ReadHeader(std::int64_t start) {
    const std::string text = file().Read(start, 4 << 20);
    const std::string_view line = Trim(text).substr(0, Trim(text).find_first_of("\r\n"));
    if (line.empty())
      Fail(ErrorKind::kBadInput, "the file is empty; a CSV file starts with a header");
    if (!line.contains(',') && line.contains('\t')) options_.delimiter = '\t';
    if (!line.contains(options_.delimiter) && line.contains(';')) {
      Fail(ErrorKind::kBadInput,
           "the columns are separated by semicolons; Parka reads commas and tabs");
    }
    BlockParser parser(options_, -1, -1, 1);
    std::uint32_t length = 0;
    Check(parser.ParseFinal(text, &length));
    for (int column = 0; column < parser.num_cols(); ++column) {
      ForEachCell(parser, column,
                  [&](std::int64_t /*row*/, std::string_view name, bool /*is_null*/) {
                    names_.emplace_back(Trim(name));
                  });
    }
    RequireDistinctNames(names_);
    return length;
  }

  std::size_t WholeRows(std::string_view text) const {
    BufferPtr whole;
    BufferPtr partial;
    Check(arrow::csv::MakeChunker(options_)->Process(std::make_shared<arrow::Buffer>(text), &whole,
                                                     &partial));
    return whole->size();
  }

  std::unique_ptr<BlockParser> Parse(std::size_t part) const {
    const std::string text = TextOf(part) + "\n";
    // The parser itself would take the end of the file for the closing quote.
    if (const std::size_t whole = part + 1 == parts() ? WholeRows(text) : text.size();
        whole < text.size()) {
      FailAtRow(SkipRows(text.substr(0, whole), kAllRows).rows,
                "a quoted value is never closed; the file may be truncated");
    }
    arrow::csv::ParseOptions options = options_;
    options.invalid_row_handler =
        [](const arrow::csv::InvalidRow& row) -> arrow::csv::InvalidRowResult {
      FailAtRow(row.number, "found {} values where the header has {} columns", row.actual_columns,
                row.expected_columns);
    };
    auto parser = std::make_unique<BlockParser>(options, std::ssize(names_), 0, kAllRows);
    std::uint32_t length = 0;
    Check(parser->ParseFinal(text, &length));
    return parser;
  }

  Skipped SkipRows(std::string_view text, std::int64_t rows) const override {
    arrow::csv::ParseOptions options = options_;
    options.invalid_row_handler = [](const arrow::csv::InvalidRow& /*row*/) {
      return arrow::csv::InvalidRowResult::Skip;
    };
    BlockParser parser(options, static_cast<std::int32_t>(names_.size()), 0,
                       static_cast<std::int32_t>(rows));
    std::uint32_t length = 0;
    Check(parser.ParseFinal(text, &length));
    return {parser.total_num_rows(), length};
  }

  arrow::csv::ParseOptions options_;
  std::vector<std::string> names_;
};

}  // namespace

SourcePtr OpenCsvSource(InputFile file) { return std::make_shared<CsvSource>(std::move(file)); }

}  // namespace parka
