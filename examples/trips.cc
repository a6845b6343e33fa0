// Creates a table from Arrow data, changes it, and reads it in three ways.
//
//   parka_example FOLDER

#include <iostream>
#include <stdexcept>

#include <arrow/io/stdio.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "parka/output.h"
#include "parka/table.h"

namespace {

parka::Input Trips(const char* json) {
  const auto row =
      arrow::struct_({arrow::field("id", arrow::utf8()), arrow::field("ts", arrow::int64()),
                      arrow::field("fare", arrow::float64())});
  const auto rows = arrow::json::ArrayFromJSONString(row, json).ValueOrDie();
  return parka::Input::FromBatch(arrow::RecordBatch::FromStructArray(rows).ValueOrDie());
}

// A conflict is a value, since a caller may want to act on it.
parka::WriteResult Committed(const parka::WriteOutcome& outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().reason);
  return *outcome;
}

void Print(const char* title, const std::shared_ptr<arrow::RecordBatchReader>& rows) {
  std::cout << title << '\n';
  parka::WriteRows(*rows, parka::OutputFormat::kCsv, std::make_shared<arrow::io::StdoutStream>());
}

void Run(const char* folder) {
  const parka::Table table(folder);
  const parka::WriteResult first = Committed(
      table.Upsert(Trips(R"([["a", 1, 18.5], ["b", 1, 7.25], ["c", 5, 31.0]])"),
                   {.key = {"id"}, .order_by = {"ts"}, .type = parka::TableType::kMergeOnRead}));

  // The row for c is older than the stored one, so it loses.
  Committed(table.Upsert(Trips(R"([["a", 2, 21.5], ["c", 4, 0.0]])")));
  Committed(table.Delete(Trips(R"([["b", 2, null]])")));

  Print("now", table.Read());
  Print("after the first write",
        table.Read({.select = {.columns = {"id", "fare"}}, .as_of = first.instant}));
  Print("changed since", table.Changes({.since = first.completed}));
  std::cout << table.History().size() << " commits in " << table.Info().base_files
            << " file group\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage: parka_example FOLDER");
    Run(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
