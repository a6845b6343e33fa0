#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/batches.h"
#include "schema/avro_type.h"

namespace parka {

inline constexpr const char* kCommitTimeColumn = "_hoodie_commit_time";
inline constexpr const char* kSequenceColumn = "_hoodie_commit_seqno";
inline constexpr const char* kRecordKeyColumn = "_hoodie_record_key";
inline constexpr const char* kPartitionColumn = "_hoodie_partition_path";
inline constexpr const char* kFileNameColumn = "_hoodie_file_name";
inline constexpr std::array kMetaColumns = {kCommitTimeColumn, kSequenceColumn, kRecordKeyColumn,
                                            kPartitionColumn, kFileNameColumn};

inline constexpr const char* kIsDeletedColumn = "_hoodie_is_deleted";

// In the files of Flink's changelog mode, but not in the schema of its commits.
inline constexpr const char* kOperationColumn = "_hoodie_operation";

bool IsMetaColumn(std::string_view name);

// A table's columns, in each form that Hudi's files need. "Stored" ones begin with the meta
// columns.
struct TableSchema {
  // Any meta columns in `json` are dropped.
  static TableSchema FromAvro(std::string_view json);

  // With those of `names` that it lacks added: as `source` has them, or else as strings.
  TableSchema WithColumns(std::span<const std::string> names, const TableSchema* source) const;

  std::string user_json;
  std::string stored_json;
  AvroType stored_avro;
  SchemaPtr user;
  SchemaPtr stored;
  std::map<std::string, std::string> defaults;  // As text, for the plain columns that have one.
};

// The columns of `schema` that hold any of the given paths, in the schema's order.
SchemaPtr KeepColumns(const arrow::Schema& schema, std::span<const std::string> paths);

// The columns of `first`, then those of `second` that it lacks.
SchemaPtr AppendColumns(const arrow::Schema& first, const arrow::Schema& second);

// A path is a column's name, or names joined by dots that lead into structs.
// Both return null if there is no such column.
std::shared_ptr<arrow::Field> FindField(const arrow::Schema& schema, std::string_view path);
ArrayPtr FindColumn(const arrow::RecordBatch& batch, std::string_view path);
std::vector<ArrayPtr> FindColumns(const arrow::RecordBatch& batch,
                                  std::span<const std::string> paths);

}  // namespace parka
