#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/batches.h"
#include "sql/duckdb_api.h"

namespace parka {

// An in-memory DuckDB database, in UTC, that never downloads an extension.
class Database {
 public:
  // With a limit on its memory, it spills rather than pass it.
  explicit Database(int threads, std::int64_t memory_bytes = 0);

  duck::Owned Connect() const;

  // DuckDB passes on only the text of a callback's failure, so the exception waits here.
  void RememberFailure(std::exception_ptr failure);

  // Throws that failure if there is one, and otherwise Error(kBadInput).
  [[noreturn]] void Fail(const char* message);

 private:
  duck::Owned database_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

struct QueryResult {
  SchemaPtr schema;  // Null unless the statement is a query.
  BatchStream rows;  // Valid until the connection's next statement.
};

// `before_running` is called once the statement's table functions have been bound.
QueryResult RunStatement(
    Database& database, const duck::Owned& connection, const std::string& sql,
    const std::function<void()>& before_running = [] {});

std::string SqlLiteral(std::string_view text);

}  // namespace parka
