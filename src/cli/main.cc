#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <span>

#include <arrow/record_batch.h>

#include "api/hudi_options.h"
#include "api/store_options.h"
#include "base/memory.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/inspect.h"
#include "cli/job_report.h"
#include "cli/print.h"
#include "parka/table.h"
#include "spark/spark.h"

namespace parka {
namespace {

// The program and one row group of a base file take most of this.
constexpr std::int64_t kComfortableMemory = 256 << 20;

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

ExitStatus RunCommand(Arguments arguments, const Runtime& runtime) {
  if (const auto status = RunStreaming(arguments, runtime)) return *status;
  if (RunOnward(arguments, runtime)) return kDone;
  if (arguments.command == "check") return RunCheck(arguments, runtime);
  if (arguments.command == "sync") {
    RunSync(arguments, runtime);
    return kDone;
  }
  if (arguments.command != "sql" && arguments.command != "serve") {
    const Table table(arguments.table, runtime);
    if (const auto status = RunWrite(table, arguments, runtime).or_else([&] {
          return RunService(table, arguments, runtime);
        }))
      return *status;
  }

  // One properties file serves every command, so a read accepts the options of a write.
  arguments.select.skips_data = ResolveOptions(arguments.write, *runtime.observer).skips_data;
  if (arguments.command == "serve") return RunServe(arguments, runtime);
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
  if (arguments.command == "info" || (arguments.command == "files" && !arguments.read.as_of))
    RequireListedFiles(arguments, runtime);
  return kDone;
}

// Arrow's default is faster for writes, but holds twice as much in a scan. It is chosen on first
// use, and only through the environment.
void UseLeanAllocator() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread of the program has started.
  setenv("ARROW_DEFAULT_MEMORY_POOL", "jemalloc", /*replace=*/0);
}

ExitStatus Run(Arguments arguments) {
  if (arguments.command == "read") UseLeanAllocator();
  const bool prints_rows = std::ranges::contains(
      std::array<std::string_view, 4>{"read", "changes", "sql", "quarantine"}, arguments.command);
  const bool rows_share_terminal =
      prints_rows && arguments.output_file.empty() && isatty(STDOUT_FILENO) != 0;
  const auto observer = ConsoleObserver(isatty(STDERR_FILENO) != 0 && !rows_share_terminal);
  arguments.input.store = AnyStore(TakeStoreOptions(arguments.write.hudi, *observer));
  const Runtime runtime = WithinMemory({.store = arguments.input.store,
                                        .executor = ThreadPool(arguments.threads),
                                        .observer = observer,
                                        .memory = MemoryLimit(arguments.memory_bytes)});
  if (arguments.memory_bytes > 0 && arguments.memory_bytes < kComfortableMemory)
    runtime.observer->Notice("a limit below 256MiB may be exceeded");
  return RunAndReport(std::move(arguments), runtime, RunCommand);
}

}  // namespace
}  // namespace parka

int main(int argc, char** argv) {
  try {
    if (const std::span words(argv, argc); argc == 3 && words[1] == std::string_view("spark"))
      return parka::ServeSpark(words[2]);
    const auto arguments = parka::ParseArguments(argc, argv);
    return arguments ? parka::Run(*arguments) : arguments.error();
  } catch (const std::exception& error) {
    std::cerr << "parka: " << error.what() << '\n';
    return parka::StatusOf(error);
  }
}
