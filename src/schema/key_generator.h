#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/batches.h"

namespace parka {

using KeysPtr = std::shared_ptr<arrow::StringArray>;

inline constexpr const char* kDefaultPartition = "__HIVE_DEFAULT_PARTITION__";

// How a table spells record keys and partition paths.
struct KeyGenerator {
  std::vector<std::string> key_fields;
  std::vector<std::string> partition_fields;
  bool names_single_key = false;  // "id:7" rather than "7", as several key fields always are.
  bool hive_style = false;
  bool escapes_partitions = false;
};

// These throw Error(kBadInput) with the row whose key or partition cannot be stored.

KeysPtr RecordKeys(const KeyGenerator& generator, const arrow::RecordBatch& rows);

// A string for each row, such that rows with equal strings have the same partition path. It is
// much cheaper than the path, which is then needed only once for each distinct string.
KeysPtr PartitionLabels(const KeyGenerator& generator, const arrow::RecordBatch& rows);
std::string PartitionPath(const KeyGenerator& generator, const arrow::RecordBatch& rows,
                          std::int64_t row);

// The text of each partition field in a path, or nothing where it is null. The list is empty if
// the path does not tell.
std::vector<std::optional<std::string>> PartitionValues(const KeyGenerator& generator,
                                                        std::string_view path);

}  // namespace parka
