#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parka/options.h"
#include "schema/column_view.h"
#include "schema/joda.h"

namespace parka {

inline constexpr std::string_view kTimeOptionPrefix = "hoodie.keygen.timebased.";

// The part of Hudi's timestamp key generator that turns a value into a partition's name.
class TimePartitioner {
 public:
  // From the options under kTimeOptionPrefix, or their older names. Throws Error(kBadInput),
  // naming the one that is missing or wrong.
  explicit TimePartitioner(const HudiOptions& options);

  // With `knows_timestamps`, a timestamp is an instant rather than a number in the chosen unit.
  // Throws Error(kBadInput) for a value that is no time.
  std::string Name(const ColumnView& column, std::int64_t row, bool knows_timestamps) const;

 private:
  std::int64_t ToEpochMs(std::int64_t number) const;
  std::string NameOfText(std::string_view text) const;
  std::string NameOf(std::int64_t epoch_ms, const TimeZone& fallback = TimeZone()) const;

  std::optional<std::chrono::nanoseconds> unit_;  // Empty if the values are text.
  std::vector<JodaPattern> inputs_;
  JodaPattern output_;
  std::optional<TimeZone> input_zone_;
  std::optional<TimeZone> output_zone_;
};

}  // namespace parka
