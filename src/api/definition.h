#pragma once

#include <optional>
#include <string>

#include "parka/input.h"
#include "schema/table_schema.h"
#include "table/table_root.h"

namespace parka {

// What defines a table: its keys, type and columns, chosen on the first write and fixed after it.

// Whether the path is an empty folder, or nothing yet.
bool HasRoomForTable(Store& store, const std::string& path);

// The table that a first write would create. Nothing is stored yet.
TableRoot DraftTable(const std::string& path, const Runtime& runtime, Properties chosen,
                     const std::optional<std::string>& avro_schema, const Input& input);

// From `avro_schema` if there is one, or else from the input.
TableSchema ChooseSchema(const TableRoot& table, const std::optional<std::string>& avro_schema,
                         const Input& input);

// Throws Error(kBadInput) if a creation option that was given again differs from the table's.
void RequireSameDefinition(const TableConfig& config, const Properties& chosen);
void RequireSameSchema(const TableSchema& schema, const std::string& avro_schema);

// Throws Error(kBadInput) unless each key, ordering and partition column exists and is not nested.
void RequireUsableFields(const TableConfig& config, const TableSchema& schema);

}  // namespace parka
