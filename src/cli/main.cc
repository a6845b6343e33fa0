#include <unistd.h>

#include <format>
#include <iostream>

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "api/hudi_options.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/inspect.h"
#include "cli/print.h"
#include "cli/sql_command.h"
#include "parka/table.h"

namespace parka {
namespace {

enum ExitStatus : std::uint8_t { kDone, kFailed, kBadInput, kLostConflict };

void PrintResult(const WriteResult& result, const Arguments& arguments) {
  const RowCounts& rows = result.rows;
  if (arguments.json) {
    PrintJson({{"instant", result.instant},
               {"completed", result.completed},
               {"inserted", rows.inserted},
               {"updated", rows.updated},
               {"deleted", rows.deleted},
               {"skipped", rows.skipped},
               {"files_written", result.files_written},
               {"bytes_written", result.bytes_written}},
              arguments);
    return;
  }
  PrintText(std::format("{} inserted, {} updated, {} deleted{} (instant {}, completed {})\n",
                        rows.inserted, rows.updated, rows.deleted,
                        rows.skipped > 0 ? std::format(", {} skipped", rows.skipped) : "",
                        result.instant, result.completed),
            arguments);
}

ExitStatus RunWrite(const Table& table, const Arguments& arguments, const Runtime& runtime) {
  const std::map<std::string, decltype(&Table::Upsert)> writes = {
      {"upsert", &Table::Upsert}, {"insert", &Table::Insert}, {"delete", &Table::Delete}};
  const WriteOutcome outcome = (table.*writes.at(arguments.command))(
      Input::FromFiles(arguments.files, arguments.input), arguments.write);
  if (!outcome) {
    runtime.observer->Notice("nothing was written: " + outcome.error().reason);
    return kLostConflict;
  }
  PrintResult(*outcome, arguments);
  return kDone;
}

void RunQuery(const Table& table, Arguments arguments, const Runtime& runtime) {
  arguments.read.select = arguments.select;
  arguments.changes.select = arguments.select;
  const bool is_read = arguments.command == "read";
  if (arguments.explain) {
    PrintExplanation(is_read ? table.Explain(arguments.read) : table.Explain(arguments.changes),
                     arguments);
  } else {
    PrintRows(*(is_read ? table.Read(arguments.read) : table.Changes(arguments.changes)), arguments,
              runtime);
  }
}

ExitStatus Run(Arguments arguments) {
  const bool is_write = !arguments.files.empty();
  const bool rows_share_terminal =
      !is_write && arguments.output_file.empty() && isatty(STDOUT_FILENO) != 0;
  const Runtime runtime{
      .executor = ThreadPool(arguments.threads),
      .observer = ConsoleObserver(isatty(STDERR_FILENO) != 0 && !rows_share_terminal)};
  if (is_write) return RunWrite(Table(arguments.table, runtime), arguments, runtime);

  // One properties file serves every command, so a read accepts the options of a write.
  arguments.select.skips_data = ResolveOptions(arguments.write, *runtime.observer).skips_data;
  if (arguments.command == "sql") {
    RunSql(arguments, runtime);
    return kDone;
  }
  const std::map<std::string, std::function<void(const Table&, const Arguments&, const Runtime&)>>
      commands = {{"read", RunQuery},
                  {"changes", RunQuery},
                  {"files", PrintFiles},
                  {"timeline", PrintTimeline},
                  {"info", PrintInfo}};
  commands.at(arguments.command)(Table(arguments.table, runtime), arguments, runtime);
  return kDone;
}

}  // namespace
}  // namespace parka

int main(int argc, char** argv) {
  try {
    const auto arguments = parka::ParseArguments(argc, argv);
    return arguments ? parka::Run(*arguments) : arguments.error();
  } catch (const std::exception& error) {
    std::cerr << "parka: " << error.what() << '\n';
    const auto* ours = dynamic_cast<const parka::Error*>(&error);
    return ours != nullptr && ours->kind() == parka::ErrorKind::kBadInput ? parka::kBadInput
                                                                          : parka::kFailed;
  }
}
