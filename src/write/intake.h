#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "write/source.h"

namespace parka {

struct RejectedRow {
  std::string source;
  std::string place;  // Such as "row 7 (line 9)".
  std::string reason;
  std::string text;  // As a text file had it, or else as JSON.
};

struct Intake {
  ReadRequest request;

  // Checks and converts a batch, on any thread. It throws Error(kBadInput) with a bad row's index,
  // or returns what is left to do; those steps run on the calling thread, in the order of the rows.
  // With `reject`, it is also tried on pieces of a bad batch, whose steps are dropped.
  std::function<std::function<void()>(const arrow::RecordBatch&)> prepare;

  // If set, it takes the bad rows in their order, on the calling thread, and the rest go on.
  std::function<void(const RejectedRow&)> reject;

  // About how many bytes of decoded rows may wait for their steps.
  std::int64_t bytes_ahead = 160 << 20;
};

// Reads the sources side by side, a bounded way ahead. An error names its file and row.
void ReadSources(const Runtime& runtime, std::span<const std::shared_ptr<const Source>> sources,
                 const Intake& intake);

}  // namespace parka
