#include "cli/arguments.h"

#include <iostream>
#include <ranges>

#include <CLI/CLI.hpp>

#include "base/fail.h"
#include "base/text.h"
#include "cli/input_flags.h"
#include "codec/properties.h"
#include "input/input_file.h"

namespace parka {
namespace {

constexpr int kBadUsage = 2;

// Options that take a second step after parsing.
struct Deferred {
  std::vector<std::string> assignments;
  std::string properties_file;
  std::string schema_file;
};

void AddColumnList(CLI::App& command, const std::string& name, std::vector<std::string>& columns,
                   const std::string& help) {
  const auto set = [&columns, name](const std::string& text) {
    columns = SplitList(text);
    if (columns.empty()) throw CLI::ValidationError(name, "names no column");
  };
  command.add_option_function<std::string>(name, set, help)->type_name("COLS");
}

template <typename Value>
void AddChoice(CLI::App& command, const std::string& name, std::optional<Value>& value,
               const std::map<std::string, Value>& choices, const std::string& help) {
  const auto names = std::views::keys(choices) | std::ranges::to<std::vector>();
  command
      .add_option_function<std::string>(
          name, [&value, choices](const std::string& text) { value = choices.at(text); }, help)
      ->transform(CLI::IsMember(names, CLI::ignore_case).description(""))
      ->type_name(Join(names, "|"));
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "parka " PARKA_VERSION);
    app_.require_subcommand(1);
    app_.footer("Exit status: 0 done, 1 failed, 2 bad usage or input, 3 lost a write conflict.");
    AddEverywhereOptions(app_);
    AddWrite("upsert", "Add rows, and replace the stored rows that have their keys");
    AddWrite("insert", "Add rows without checking their keys");
    AddWrite("delete", "Delete the rows whose keys the files list");

    CLI::App& read = AddQuery("read", "Print a table's rows");
    read.add_option("--as-of", arguments_.read.as_of,
                    "As a write's instant, or a date and time, left them")
        ->type_name("TIME");
    read.add_flag("--read-optimized", arguments_.read.read_optimized,
                  "Read base files only, without the changes in logs");

    CLI::App& changes = AddQuery("changes", "Print the rows written since a time");
    changes
        .add_option("--since", arguments_.changes.since,
                    "After a write's completion time, a date and time, or 'earliest'")
        ->type_name("TIME")
        ->required();
    changes
        .add_option("--until", arguments_.changes.until, "Up to and including this completion time")
        ->type_name("TIME");

    changes.add_flag("--cdc", arguments_.changes.cdc,
                     "Every insert, update and delete, with the row before and after");

    CLI::App& sql = *app_.add_subcommand(
        "sql", "Query tables with DuckDB's SQL; with no statement, open a shell");
    sql.add_option("SQL", arguments_.sql, "Statements, which read tables as hudi('folder')")
        ->type_name("");
    AddEverywhereOptions(sql);
    AddOutputOptions(sql);

    CLI::App& files =
        AddTableCommand("files", "List a table's file groups and their current slices");
    files.add_option("--as-of", arguments_.read.as_of, "As they were at this time")
        ->type_name("TIME");
    AddOutputOptions(files);
    AddOutputOptions(AddTableCommand("timeline", "List a table's commits and other actions"));
    AddOutputOptions(AddTableCommand("info", "Describe a table"));
  }

  std::expected<Arguments, int> Parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return std::unexpected(app_.exit(error));
      std::cerr << (argc == 1 ? app_.help() : "parka: " + Explain(error) + "\n");
      return std::unexpected(kBadUsage);
    }
    arguments_.command = app_.get_subcommands()[0]->get_name();
    ApplyDeferred();
    return arguments_;
  }

 private:
  CLI::App& AddTableCommand(const std::string& name, const std::string& help) {
    CLI::App& command = *app_.add_subcommand(name, help);
    command.add_option("TABLE", arguments_.table, "The table's folder")->required()->type_name("");
    AddEverywhereOptions(command);
    return command;
  }

  void AddEverywhereOptions(CLI::App& command) {
    const auto add = [this](const std::vector<std::string>& given) {
      deferred_.assignments.append_range(given);
    };
    command
        .add_option_function<std::vector<std::string>>("-c", add,
                                                       "Set an option by its name in Hudi")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    command
        .add_option("--props", deferred_.properties_file,
                    "Read such options from a properties file")
        ->type_name("FILE");
    command
        .add_option("--threads", arguments_.threads, "Threads to use; by default one for each core")
        ->check(CLI::Range(1, 4096).description(""))
        ->type_name("N");
    command.add_flag("--json", arguments_.json, "Print the result as JSON");
  }

  void AddWrite(const std::string& name, const std::string& help) {
    CLI::App& command = AddTableCommand(name, help);
    WriteOptions& write = arguments_.write;
    command
        .add_option("FILE", arguments_.files,
                    "Parquet, CSV, JSON Lines or Arrow files, folders, or - for standard input")
        ->required()
        ->type_name("");
    AddInputFlags(command, arguments_.input);
    command.option_defaults()->group("On the first write");
    AddColumnList(command, "--key", write.key, "The columns that identify a row");
    AddColumnList(command, "--order-by", write.order_by,
                  "Of two rows with one key, the larger value here wins");
    AddColumnList(command, "--partition-by", write.partition_by,
                  "The columns that name a row's folder");
    AddChoice(command, "--type", write.type,
              {{"cow", TableType::kCopyOnWrite}, {"mor", TableType::kMergeOnRead}},
              "Copy-on-write (the default) or merge-on-read");
    command.add_option("--table-version", write.table_version, "Hudi's table version")
        ->type_name("9");
    command
        .add_option("--schema", deferred_.schema_file,
                    "An Avro schema; by default the input gives the columns")
        ->type_name("FILE");
  }

  CLI::App& AddQuery(const std::string& name, const std::string& help) {
    CLI::App& command = AddTableCommand(name, help);
    AddColumnList(command, "--columns", arguments_.select.columns,
                  "Only these columns, in this order");
    command
        .add_option("--where", arguments_.select.where,
                    "Only the rows that meet this SQL condition")
        ->type_name("EXPR");
    command.add_flag("--explain", arguments_.explain,
                     "Show what would be skipped, instead of the rows");
    command.add_flag("--meta", arguments_.select.meta_columns, "Include Hudi's meta columns");
    AddOutputOptions(command);
    return command;
  }

  void AddOutputOptions(CLI::App& command) {
    using enum OutputFormat;
    AddChoice(command, "--format", arguments_.format,
              {{"table", kTable},
               {"csv", kCsv},
               {"jsonl", kJsonLines},
               {"parquet", kParquet},
               {"arrow", kArrow}},
              "By default a table on a terminal, and JSON Lines in a pipe");
    command
        .add_option("-o,--output", arguments_.output_file,
                    "Write to this file, in the format of its extension")
        ->type_name("FILE");
    command.add_flag("--raw-csv", arguments_.raw_csv,
                     "Leave CSV text that a spreadsheet would run as a formula unguarded");
  }

  // CLI11 reports what is missing before what is misspelt, which is the likelier cause.
  std::string Explain(const CLI::ParseError& error) {
    const std::vector<std::string> unknown = app_.remaining(/*recurse=*/true);
    const auto chosen = app_.get_subcommands();
    if (unknown.empty()) return std::string(error.what()) + " (see --help)";
    std::vector<std::string> known;
    if (chosen.empty()) {
      for (const CLI::App* command : app_.get_subcommands({})) known.push_back(command->get_name());
    } else {
      for (const CLI::Option* option : chosen[0]->get_options())
        known.push_back(option->get_name());
    }
    const std::string word = unknown[0].substr(0, unknown[0].find('='));
    return std::format("{} is not {}.{}", Quote(word),
                       chosen.empty() ? "a command" : "an option of " + chosen[0]->get_name(),
                       Suggest(word, known));
  }

  void ApplyDeferred() {
    HudiOptions& options = arguments_.write.hudi;
    if (const std::string& path = deferred_.properties_file; !path.empty()) {
      options = Decoding(path, ErrorKind::kBadInput,
                         [&] { return ParseProperties(InputFile(path).ReadText()); });
    }
    for (const std::string& assignment : deferred_.assignments) {
      const std::size_t equals = assignment.find('=');
      if (equals == std::string::npos)
        Fail(ErrorKind::kBadInput, "-c takes KEY=VALUE, not {}", Quote(assignment));
      options[std::string(Trim(assignment.substr(0, equals)))] = assignment.substr(equals + 1);
    }
    if (!deferred_.schema_file.empty())
      arguments_.write.avro_schema = InputFile(deferred_.schema_file).ReadText();
  }

  Arguments arguments_;
  Deferred deferred_;
  CLI::App app_{"Parka writes and reads Apache Hudi tables.", "parka"};
};

}  // namespace

std::expected<Arguments, int> ParseArguments(int argc, const char* const* argv) {
  return Parser().Parse(argc, argv);
}

}  // namespace parka
