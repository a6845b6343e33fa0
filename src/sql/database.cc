#include "sql/database.h"

#include <filesystem>
#include <random>

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "base/fail.h"
#include "schema/value_text.h"

namespace parka {
namespace {

using duck::api, duck::Owned;

class Running {
 public:
  Running(Database& database, Owned statement, bool streams)
      : database_(database), statement_(std::move(statement)) {
    (streams ? api().execute_prepared_streaming : api().execute_prepared)(statement_.get(),
                                                                          &result_);
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { api().destroy_result(&result_); }

  void CheckResult() {
    if (const char* error = api().result_error(&result_)) database_.Fail(error);
  }

  // Null unless the statement is a query.
  SchemaPtr Schema() {
    if (api().result_return_type(result_) != duck::kQueryResult) return nullptr;
    *options_.out() = api().result_get_arrow_options(&result_);
    arrow::FieldVector fields;
    for (duck::Index i = 0; i < api().column_count(&result_); ++i) {
      Owned type(api().destroy_logical_type, api().column_logical_type(&result_, i));
      const char* name = api().column_name(&result_, i);
      ArrowSchema exported{};
      duck::CheckConversion(api().to_arrow_schema(options_.get(), type.out(), &name, 1, &exported));
      fields.push_back(Check(arrow::ImportSchema(&exported))->field(0));
      // A sum of integers has 128 bits, which Arrow can hold only as a decimal.
      if (api().column_type(&result_, i) == duck::kHugeInteger) {
        fields.back() =
            fields.back()->WithMetadata(arrow::key_value_metadata({kIsIntegerKey}, {"true"}));
      }
    }
    return arrow::schema(std::move(fields));
  }

  BatchPtr Next(const SchemaPtr& schema) {
    const Owned chunk(api().destroy_data_chunk, has_ended_ ? nullptr : api().fetch_chunk(result_));
    has_ended_ = chunk.get() == nullptr;
    CheckResult();
    if (has_ended_) return nullptr;
    ArrowArray exported{};
    duck::CheckConversion(api().data_chunk_to_arrow(options_.get(), chunk.get(), &exported));
    return Check(arrow::ImportRecordBatch(&exported, schema));
  }

 private:
  Database& database_;
  Owned statement_;
  duck::Result result_;
  Owned options_{api().destroy_arrow_options};
  bool has_ended_ = false;
};

}  // namespace

Database::Database(int threads, std::int64_t memory_bytes) : database_(api().close) {
  // DuckDB makes this folder only if a query spills, and removes it afterwards.
  const auto spill = std::filesystem::temp_directory_path() /
                     std::format("parka-sql-{:x}", std::random_device()());
  Owned config(api().destroy_config);
  api().create_config(config.out());
  api().set_config(config.get(), "threads", std::to_string(threads).c_str());
  if (memory_bytes > 0)
    api().set_config(config.get(), "memory_limit",
                     std::format("{}B", std::max<std::int64_t>(memory_bytes, 64 << 20)).c_str());
  api().set_config(config.get(), "autoinstall_known_extensions", "false");
  api().set_config(config.get(), "temp_directory", spill.c_str());
  if (api().open_ext(nullptr, database_.out(), config.get(), nullptr) != duck::kSuccess) {
    parka::Fail(ErrorKind::kInternal, "DuckDB did not start");
  }
  RunStatement(*this, Connect(), "SET GLOBAL TimeZone = 'UTC'");
}

Owned Database::Connect() const {
  Owned connection(api().disconnect);
  if (api().connect(database_.get(), connection.out()) != duck::kSuccess)
    parka::Fail(ErrorKind::kInternal, "DuckDB refused a connection");
  return connection;
}

void Database::RememberFailure(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(failure);
}

void Database::Fail(const char* message) {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  throw Error(ErrorKind::kBadInput, message != nullptr ? message : "the statement failed");
}

QueryResult RunStatement(Database& database, const Owned& connection, const std::string& sql,
                         const std::function<void()>& before_running) {
  // DuckDB turns some statements, such as PIVOT, into several.
  Owned statements(api().destroy_extracted);
  const duck::Index count =
      api().extract_statements(connection.get(), sql.c_str(), statements.out());
  if (const char* error = api().extract_statements_error(statements.get())) database.Fail(error);

  std::shared_ptr<Running> running;
  for (duck::Index i = 0; i < count; ++i) {
    Owned statement(api().destroy_prepare);
    if (api().prepare_extracted_statement(connection.get(), statements.get(), i, statement.out()) !=
        duck::kSuccess) {
      database.Fail(api().prepare_error(statement.get()));
    }
    if (count == 1) before_running();
    running = std::make_shared<Running>(database, std::move(statement), /*streams=*/i + 1 == count);
    running->CheckResult();
  }
  const SchemaPtr schema = running ? running->Schema() : nullptr;
  return {schema, [running, schema] { return schema ? running->Next(schema) : nullptr; }};
}

std::string SqlLiteral(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) literal.append(c == '\'' ? 2 : 1, c);
  return literal + "'";
}

}  // namespace parka
