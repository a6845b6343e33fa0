// Runs tests/scenarios/*.test for each table type, with small files topped up and not.
//
// A scenario is paragraphs, each a command line and then its rows, in CSV or JSON Lines:
//
//   table key=A,B order-by=C partition-by=D     the definition, and an Avro schema if rows follow
//   upsert | insert | delete  [= I U D]         a write, and the counts it must report
//   read [as-of=N] [read-optimized] [columns=A] the rows expected; N counts the writes from 1
//   changes since=N [until=N] [cdc]             an instant in the rows is written as its N
//   files base=N logs=N                         only where small files are not topped up
//
// "cow:" or "mor:" before a command limits it to that type. "! TEXT" after one expects bad input
// with that text in the message, and a table that has not changed.

#include <gmock/gmock.h>

#include "base/text.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

struct Variant {
  std::filesystem::path file;
  TableType type;
  bool tops_up;
};

struct Step {
  std::string line;
  std::string command;
  std::map<std::string, std::string> options;
  std::string counts;
  std::string error;
  std::string rows;
};

Step ParseStep(const std::string& line) {
  const auto cut_off = [](std::string& text, std::string_view mark) {
    const std::size_t at = text.find(mark);
    const std::string tail = at == std::string::npos ? "" : text.substr(at + mark.size());
    text = text.substr(0, at);
    return tail;
  };
  std::string head = line;
  Step step{.line = line};
  step.error = cut_off(head, " ! ");
  step.counts = cut_off(head, " = ");
  for (std::string word : Split(head, ' ')) {
    const std::string value = cut_off(word, "=");
    if (step.command.empty() && !word.ends_with(':')) step.command = word;
    step.options[word] = value;
  }
  return step;
}

std::vector<Step> ParseScenario(const std::string& text) {
  std::vector<Step> steps;
  bool in_paragraph = false;
  for (const std::string& line : Split(text, '\n')) {
    if (line.starts_with('#')) continue;
    if (in_paragraph && !line.empty()) steps.back().rows += line + "\n";
    if (!in_paragraph && !line.empty()) steps.push_back(ParseStep(line));
    in_paragraph = !line.empty();
  }
  return steps;
}

class Scenario : public TableTest, public testing::WithParamInterface<Variant> {
 protected:
  void Run(Step& step) {
    if (step.command == "table") {
      Define(step);
    } else if (step.command == "read" || step.command == "changes") {
      Query(step);
    } else if (step.command == "files") {
      CountFiles(step);
    } else {
      Write(step);
    }
  }

 private:
  void Define(Step& step) {
    options_ = {SplitList(step.options["key"]), SplitList(step.options["order-by"]),
                SplitList(step.options["partition-by"]), GetParam().type};
    if (!step.rows.empty()) options_.avro_schema = step.rows;
    if (!GetParam().tops_up) options_.hudi["hoodie.parquet.small.file.limit"] = "0";
  }

  void Write(const Step& step) {
    const std::map<std::string, decltype(&Table::Upsert)> writes = {
        {"upsert", &Table::Upsert}, {"insert", &Table::Insert}, {"delete", &Table::Delete}};
    WriteOptions options = options_;
    for (const auto& [name, value] : step.options) {
      if (name.starts_with("hoodie.")) options.hudi[name] = value;
    }
    writes_.push_back((table_.*writes.at(step.command))(Text(step.rows), options).value());
    const RowCounts& rows = writes_.back().rows;
    if (step.counts.empty()) return;
    EXPECT_EQ(std::format("{} {} {}", rows.inserted, rows.updated, rows.deleted), step.counts);
  }

  void Query(Step& step) {
    const auto write = [&](const char* option) {
      return writes_.at(std::stoul(step.options[option]) - 1);
    };
    const Selection select{.columns = SplitList(step.options["columns"])};
    ReadOptions read{.select = select, .read_optimized = step.options.contains("read-optimized")};
    ChangesOptions changes{.select = select, .cdc = step.options.contains("cdc")};
    if (step.options.contains("as-of")) read.as_of = write("as-of").instant;
    if (IsDigits(step.options["since"])) changes.since = write("since").completed;
    if (step.options.contains("until")) changes.until = write("until").completed;
    const auto rows = step.command == "read" ? table_.Read(read) : table_.Changes(changes);
    const OutputFormat format =
        step.rows.starts_with('{') ? OutputFormat::kJsonLines : OutputFormat::kRawCsv;
    std::string text = Format(rows, format);
    for (std::size_t i = 0; i < writes_.size(); ++i) {
      const std::string& instant = writes_[i].instant;
      for (std::size_t at = 0; (at = text.find(instant)) != std::string::npos;)
        text.replace(at, instant.size(), std::to_string(i + 1));
    }
    EXPECT_EQ(SortedLines(text), SortedLines(step.rows));
  }

  void CountFiles(Step& step) const {
    if (GetParam().tops_up) return;
    const TableInfo info = table_.Info();
    EXPECT_EQ(info.base_files, std::stol(step.options["base"]));
    EXPECT_EQ(info.log_files, std::stol(step.options["logs"]));
  }

  WriteOptions options_;
  std::vector<WriteResult> writes_;
};

TEST_P(Scenario, Passes) {
  for (Step& step : ParseScenario(ReadText(GetParam().file))) {
    SCOPED_TRACE(step.line + "\n" + step.rows);
    if (step.options.contains(GetParam().type == TableType::kMergeOnRead ? "cow:" : "mor:"))
      continue;
    if (step.error.empty()) {
      ASSERT_NO_THROW(Run(step));
      continue;
    }
    const auto before = Contents(path_);
    EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { Run(step); }), HasSubstr(step.error));
    EXPECT_EQ(Contents(path_), before);
  }
}

std::vector<Variant> AllVariants() {
  std::vector<Variant> variants;
  for (const auto& file : FindFiles(SourceFolder() / "tests/scenarios", ".test")) {
    for (const TableType type : {TableType::kCopyOnWrite, TableType::kMergeOnRead}) {
      variants.append_range(std::vector<Variant>{{file, type, true}, {file, type, false}});
    }
  }
  return variants;
}

INSTANTIATE_TEST_SUITE_P(, Scenario, testing::ValuesIn(AllVariants()), [](const auto& variant) {
  return std::format("{}_{}{}", variant.param.file.stem().string(),
                     variant.param.type == TableType::kMergeOnRead ? "mor" : "cow",
                     variant.param.tops_up ? "_topped_up" : "");
});

}  // namespace
}  // namespace parka::test
