#pragma once

#include <chrono>
#include <cstdint>

#include <arrow/util/type_fwd.h>

namespace parka {

enum class Operation : std::uint8_t { kUpsert, kInsert, kDelete };

struct WriteSettings {
  std::int64_t max_file_bytes = 120 << 20;
  std::int64_t small_file_bytes = 100 << 20;  // Only smaller slices are topped up.
  arrow::Compression::type compression = arrow::Compression::ZSTD;
  bool combines_inserts = false;
  std::int64_t conflict_retries = 20;
  std::chrono::milliseconds lock_patience{60'000};
};

}  // namespace parka
