#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "parka/runtime.h"

namespace parka {

inline constexpr const char* kPartitionMetadataFile = ".hoodie_partition_metadata";

// A base file or a log, as far as its name tells.
struct DataFile {
  bool is_log() const { return log_version > 0; }

  std::string name;
  std::string file_id;
  std::string instant;
  int log_version = 0;
  std::string write_token;
  std::int64_t size = 0;
};

// Empty for any other file, CDC logs included.
std::optional<DataFile> ParseDataFileName(std::string_view name);

// Each attempt at a task has a token, and so file names, of its own.
std::string WriteToken(int task, int attempt);
std::string BaseFileName(std::string_view file_id, std::string_view token,
                         std::string_view instant);
std::string LogFileName(std::string_view file_id, std::string_view token, std::string_view instant);

std::string NewFileId(Random& random);

// A bucket index puts the bucket's number, in eight digits, at the start of a file id.
bool IsBucketFileId(std::string_view file_id);

}  // namespace parka
