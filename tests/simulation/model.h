#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "parka/input.h"
#include "support/rows.h"

namespace parka::test {

struct ModelRow {
  std::int64_t id = 0;
  std::int64_t ts = 0;
  std::string city;
  std::string note;
  bool is_deleted = false;
};

// One write, as its caller meant it.
struct Change {
  enum class Kind : std::uint8_t { kUpsert, kOverwrite, kDeleteKeys, kDeletePartition };

  Input ToInput() const;

  Kind kind = Kind::kUpsert;
  std::vector<ModelRow> rows;
  std::string instant;  // Once it has committed.
};

// What a table holds after these changes, in the form of RowsOf(): a plain map's answer.
Lines Replay(const std::vector<Change>& changes, bool is_global, std::string_view as_of = "~");

}  // namespace parka::test
