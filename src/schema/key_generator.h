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
inline constexpr std::string_view kNullInKey = "__null__";
inline constexpr std::string_view kEmptyInKey = "__empty__";

// For rows whose first column is the record key.
KeysPtr FirstAsKeys(const arrow::RecordBatch& rows);

class TimePartitioner;

// How a table spells record keys and partition paths.
struct KeyGenerator {
  std::vector<std::string> key_fields;
  std::vector<std::string> partition_fields;
  bool names_single_key = false;  // "id:7" rather than "7", as several key fields always are.
  bool hive_style = false;
  bool escapes_partitions = false;
  bool slashes_dates = false;      // 2024/01/15 in a path, rather than 2024-01-15.
  bool spells_timestamps = false;  // "2024-01-15 09:30:00.0", rather than the stored number.

  // The partition fields that `times` names the folders of.
  std::vector<std::string> time_fields;
  std::shared_ptr<const TimePartitioner> times;
};

// These throw Error(kBadInput) with the row whose key or partition cannot be stored.

KeysPtr RecordKeys(const KeyGenerator& generator, const arrow::RecordBatch& rows);

// Whether other values could spell the same composite key, since nothing in it is escaped.
bool IsAmbiguousKey(const KeyGenerator& generator, std::string_view key);

// A string for each row that is equal exactly where the values of the key fields are.
KeysPtr KeyLabels(const KeyGenerator& generator, const arrow::RecordBatch& rows);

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
