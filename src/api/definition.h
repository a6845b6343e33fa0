#pragma once

#include <optional>
#include <string>

#include "api/hudi_options.h"
#include "parka/input.h"
#include "schema/table_schema.h"

namespace parka {

// What defines a table: its keys, type and first columns, chosen on the first write.

// Whether the path is an empty folder, or nothing yet.
bool HasRoomForTable(Store& store, const std::string& path);

// The table that a first write would create. Nothing is stored yet.
TableRoot DraftTable(const std::string& path, const Runtime& runtime,
                     const ResolvedOptions& options, const std::optional<std::string>& avro_schema,
                     const Input& input);

// Opens a table, and adds to its configuration those options that Java's tables leave to each
// writer, which it also puts in `given`. Throws Error(kBadInput) if a creation option that was
// given again differs from the table's.
TableRoot OpenWithOptions(const std::string& path, const Runtime& runtime,
                          const ResolvedOptions& options, Properties* given = nullptr);

// Throws Error(kBadInput) unless each key, ordering and partition column exists and is not nested.
void RequireUsableFields(const TableConfig& config, const TableSchema& schema);

}  // namespace parka
