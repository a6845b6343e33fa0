#include <algorithm>
#include <ranges>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "base/text.h"
#include "input/json_value.h"
#include "input/text_source.h"
#include "schema/unify.h"

namespace parka {
namespace {

// Takes the next line that is not blank off the front of `text`. Empty at the end.
std::string_view TakeLine(std::string_view& text) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = Trim(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (!line.empty()) return line;
  }
  return {};
}

// Neighbouring rows that lack the same telling columns.
struct Stretch {
  std::int64_t begin;
  std::vector<int> lacking;
};

class JsonSource final : public TextSource {
 public:
  explicit JsonSource(InputFile input) : TextSource(std::move(input)) {
    CutIntoParts(file().TextStart(), [](std::string_view text) { return text.rfind('\n') + 1; });
  }

  SchemaPtr InferSchema(const TypeHints& hints, Executor& executor) const override {
    std::vector<TypePtr> types(parts());
    ParallelFor(executor, parts(), [&](std::size_t part) {
      JsonTypeFinder finder;
      AtPart(*this, part, [&] {
        ForEachRow(part, [&](std::int64_t /*row*/, std::string_view json) { finder.Add(json); });
      });
      types[part] = finder.RowType(hints);
    });
    return arrow::schema(
        std::ranges::fold_left(types, arrow::struct_(arrow::FieldVector()), UnifyTypes)->fields());
  }

  void Read(std::size_t part, const ReadRequest& request,
            const std::function<void(const BatchPtr&)>& take) const override {
    JsonRowParser parser(request);
    std::vector<Stretch> stretches;
    ForEachRow(part, [&](std::int64_t row, std::string_view json) {
      parser.Append(json);
      std::vector<int> lacking;
      for (const std::string& name : request.telling_columns) {
        const int column = request.columns->GetFieldIndex(name);
        if (!parser.LastRowHad(column)) lacking.push_back(column);
      }
      if (stretches.empty() || stretches.back().lacking != lacking)
        stretches.push_back({row, std::move(lacking)});
    });

    const BatchPtr rows = parser.Finish();
    for (std::size_t i = 0; i < stretches.size(); ++i) {
      const std::int64_t end = i + 1 < stretches.size() ? stretches[i + 1].begin : rows->num_rows();
      BatchPtr batch = rows->Slice(stretches[i].begin, end - stretches[i].begin);
      for (const int column : stretches[i].lacking | std::views::reverse)
        batch = Check(batch->RemoveColumn(column));
      take(batch);
    }
  }

 private:
  void ForEachRow(std::size_t part,
                  const std::function<void(std::int64_t, std::string_view)>& visit) const {
    const std::string padded = TextOf(part).append(kJsonPadding, ' ');
    std::string_view text = std::string_view(padded).substr(0, padded.size() - kJsonPadding);
    std::int64_t row = 0;
    for (std::string_view line = TakeLine(text); !line.empty(); line = TakeLine(text), ++row) {
      if (!line.starts_with('{') || line == "{") {
        FailAtRow(row, "found {} where JSON Lines has one whole object on each line", Quote(line));
      }
      try {
        visit(row, line);
      } catch (const Error& error) {
        FailAtRow(row, "{}", error.what());
      }
    }
  }

  Skipped SkipRows(std::string_view text, std::int64_t rows) const override {
    std::string_view rest = text;
    std::int64_t skipped = 0;
    while (skipped < rows && !TakeLine(rest).empty()) ++skipped;
    return {skipped, text.size() - rest.size()};
  }
};

}  // namespace

SourcePtr OpenJsonSource(InputFile file) { return std::make_shared<JsonSource>(std::move(file)); }

}  // namespace parka
