#include "sql/table_function.h"

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "schema/column_builder.h"

namespace parka {

using duck::api, duck::Handle, duck::Owned;

struct TableFunctions::Entry {
  TableFunction function;
  Database* database;
  Handle connection;  // Only for its conversion settings.
  int threads;
};

namespace {

using Entry = TableFunctions::Entry;

// duckdb_arrow_scan would be shorter, but has given wrong results without an error.
class Converter {
 public:
  Converter(Handle connection, const arrow::Schema& schema) : connection_(connection) {
    ArrowSchema exported{};
    Check(arrow::ExportSchema(schema, &exported));
    const Handle error = api().schema_from_arrow(connection, &exported, types_.out());
    exported.release(&exported);
    duck::CheckConversion(error);
  }

  Owned ToChunk(const arrow::RecordBatch& batch) const {
    ArrowArray exported{};
    Check(arrow::ExportRecordBatch(batch, &exported));
    Owned chunk(api().destroy_data_chunk);
    duck::CheckConversion(
        api().data_chunk_from_arrow(connection_, &exported, types_.get(), chunk.out()));
    return chunk;
  }

 private:
  Handle connection_;
  Owned types_{api().destroy_arrow_converted_schema};
};

struct SharedScan {
  Converter converter;
  BatchStream stream;
  std::mutex mutex;
};

// The vectors handed to DuckDB point into `rows` until the next call.
struct ThreadScan {
  BatchPtr batch;
  std::int64_t next_row = 0;
  BatchPtr rows;
};

template <typename T>
void Delete(void* object) {
  delete static_cast<T*>(object);
}

template <typename Work>
void Guarded(Handle info, void* extra, void (*set_error)(Handle, const char*), const Work& work) {
  const Entry& entry = *static_cast<const Entry*>(extra);
  try {
    work(entry);
  } catch (const std::exception& error) {
    entry.database->RememberFailure(std::current_exception());
    set_error(info, error.what());
  }
}

// A nested column is copied so that it starts at offset 0, the case that DuckDB is best tested on.
BatchPtr SliceForDuckDb(const arrow::RecordBatch& batch, std::int64_t begin, std::int64_t count) {
  arrow::ArrayVector columns = batch.Slice(begin, count)->columns();
  for (ArrayPtr& column : columns) {
    if (column->num_fields() == 0) continue;
    ColumnBuilder copy(column->type());
    copy.AppendRows(ColumnView(*column), 0, count);
    column = copy.Finish();
  }
  return arrow::RecordBatch::Make(batch.schema(), count, std::move(columns));
}

CallArguments ReadArguments(Handle info, const TableFunction& function) {
  CallArguments arguments;
  const auto add = [&](const std::string& name, Handle handle) {
    const Owned value(api().destroy_value, handle);
    if (value.get() == nullptr || api().is_null_value(value.get())) return;
    const std::unique_ptr<char, void (*)(void*)> text(api().get_varchar(value.get()), api().free);
    arguments[name] = text ? text.get() : "";
  };
  for (std::size_t i = 0; i < function.positional.size(); ++i)
    add(function.positional[i], api().bind_get_parameter(info, i));
  for (const std::string& name : function.named)
    add(name, api().bind_get_named_parameter(info, name.c_str()));
  return arguments;
}

void Bind(Handle info) {
  Guarded(info, api().bind_get_extra_info(info), api().bind_set_error, [&](const Entry& entry) {
    auto relation =
        std::make_unique<Relation>(entry.function.bind(ReadArguments(info, entry.function)));
    // The C API gives the SQL types of an Arrow schema only by way of a chunk.
    const BatchPtr empty = Check(arrow::RecordBatch::MakeEmpty(relation->schema));
    const Owned chunk = Converter(entry.connection, *relation->schema).ToChunk(*empty);
    for (int i = 0; i < empty->num_columns(); ++i) {
      const Owned type(api().destroy_logical_type,
                       api().vector_get_column_type(api().data_chunk_get_vector(chunk.get(), i)));
      api().bind_add_result_column(info, empty->column_name(i).c_str(), type.get());
    }
    if (relation->estimated_rows > 0)
      api().bind_set_cardinality(info, relation->estimated_rows, false);
    api().bind_set_bind_data(info, relation.release(), Delete<Relation>);
  });
}

void InitScan(Handle info) {
  Guarded(info, api().init_get_extra_info(info), api().init_set_error, [&](const Entry& entry) {
    const Relation& relation = *static_cast<const Relation*>(api().init_get_bind_data(info));
    arrow::FieldVector fields;
    for (duck::Index i = 0; i < api().init_get_column_count(info); ++i) {
      fields.push_back(relation.schema->fields().at(api().init_get_column_index(info, i)));
    }
    const SchemaPtr columns = arrow::schema(std::move(fields));
    api().init_set_init_data(
        info, new SharedScan{Converter(entry.connection, *columns), relation.open(columns)},
        Delete<SharedScan>);
    api().init_set_max_threads(info, entry.threads);
  });
}

void InitThread(Handle info) {
  api().init_set_init_data(info, new ThreadScan(), Delete<ThreadScan>);
}

void Produce(Handle info, Handle output) {
  Guarded(info, api().function_get_extra_info(info), api().function_set_error,
          [&](const Entry& /*entry*/) {
            auto& shared = *static_cast<SharedScan*>(api().function_get_init_data(info));
            auto& own = *static_cast<ThreadScan*>(api().function_get_local_init_data(info));
            while (!own.batch || own.next_row == own.batch->num_rows()) {
              const std::scoped_lock lock(shared.mutex);
              own = {shared.stream()};
              if (!own.batch) return;
            }
            const std::int64_t count =
                std::min<std::int64_t>(api().vector_size(), own.batch->num_rows() - own.next_row);
            own.rows = SliceForDuckDb(*own.batch, own.next_row, count);
            own.next_row += count;
            const Owned chunk = shared.converter.ToChunk(*own.rows);
            for (int i = 0; i < own.rows->num_columns(); ++i) {
              api().vector_reference_vector(api().data_chunk_get_vector(output, i),
                                            api().data_chunk_get_vector(chunk.get(), i));
            }
            api().data_chunk_set_size(output, count);
          });
}

void Register(Entry& entry) {
  const Owned function(api().destroy_table_function, api().create_table_function());
  const Owned any(api().destroy_logical_type, api().create_logical_type(duck::kAnyType));
  api().table_function_set_name(function.get(), entry.function.name.c_str());
  for (std::size_t i = 0; i < entry.function.positional.size(); ++i)
    api().table_function_add_parameter(function.get(), any.get());
  for (const std::string& name : entry.function.named)
    api().table_function_add_named_parameter(function.get(), name.c_str(), any.get());
  api().table_function_set_extra_info(function.get(), &entry, nullptr);
  api().table_function_set_bind(function.get(), Bind);
  api().table_function_set_init(function.get(), InitScan);
  api().table_function_set_local_init(function.get(), InitThread);
  api().table_function_set_function(function.get(), Produce);
  api().table_function_supports_projection_pushdown(function.get(), true);
  if (api().register_table_function(entry.connection, function.get()) != duck::kSuccess) {
    Fail(ErrorKind::kInternal, "DuckDB refused the function {}", entry.function.name);
  }
}

}  // namespace

TableFunctions::TableFunctions(Database& database, int threads,
                               std::vector<TableFunction> functions)
    : connection_(database.Connect()) {
  for (TableFunction& function : functions)
    entries_.push_back({std::move(function), &database, connection_.get(), threads});
  for (Entry& entry : entries_) Register(entry);
}

TableFunctions::~TableFunctions() = default;

}  // namespace parka
