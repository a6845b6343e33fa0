#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "parka/input.h"
#include "parka/options.h"
#include "parka/output.h"

namespace parka {

// The command line, with the files that it names for options already read.
struct Arguments {
  std::string command;
  std::string table;
  std::vector<std::string> files;
  int threads = 0;
  bool json = false;

  InputOptions input;
  WriteOptions write;
  Selection select;  // For both kinds of query.
  ReadOptions read;
  ChangesOptions changes;
  bool explain = false;
  std::optional<std::string> sql;

  std::optional<OutputFormat> format;
  std::string output_file;
  bool raw_csv = false;
};

// Gives the exit status instead if it has printed the help, the version or a usage error.
std::expected<Arguments, int> ParseArguments(int argc, const char* const* argv);

}  // namespace parka
