#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "scan/filter.h"
#include "sql/database.h"

namespace parka {

// The arguments of a call as text, by name. Nulls are left out.
using CallArguments = std::map<std::string, std::string, std::less<>>;

struct TableFunction {
  std::string name;
  std::vector<std::string> positional;
  std::vector<std::string> named;
  std::function<Relation(const CallArguments&)> bind;
};

// Lets SQL read Arrow batches. DuckDB's threads take turns at the stream, and convert side by side.

class TableFunctions {
 public:
  // It must outlive the queries that call its functions, and `database` must outlive it.
  TableFunctions(Database& database, int threads, std::vector<TableFunction> functions);
  ~TableFunctions();

  struct Entry;

 private:
  duck::Owned connection_;
  std::vector<Entry> entries_;
};

}  // namespace parka
