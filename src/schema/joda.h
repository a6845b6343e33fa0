#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace parka {

// A time zone, by any of the names that Java gives the same meaning: UTC, GMT+8:00, Asia/Kolkata.
class TimeZone {
 public:
  explicit TimeZone(std::chrono::seconds offset = {}) : offset_(offset) {}

  // Throws Error(kBadInput) for another name, which Java would silently take for GMT.
  static TimeZone Named(std::string_view name);

  std::string Id() const;
  std::chrono::seconds OffsetAt(std::int64_t epoch_ms) const;

  // The earlier one if the clock showed that time twice, and none if it never did.
  std::optional<std::int64_t> EpochMs(std::int64_t wall_clock_ms) const;

 private:
  const std::chrono::time_zone* rules_ = nullptr;
  std::chrono::seconds offset_;
};

// A Joda-Time pattern such as yyyy/MM/dd, in English.
class JodaPattern {
 public:
  struct Parsed {
    std::int64_t wall_clock_ms;
    std::optional<TimeZone> zone;
  };

  // Throws Error(kBadInput), naming the letter, for one that Parka cannot print, or with
  // `is_for_parsing` cannot parse.
  JodaPattern(std::string_view pattern, bool is_for_parsing);

  std::string Format(std::int64_t epoch_ms, const TimeZone& zone) const;

  // Empty unless all of the text fits.
  std::optional<Parsed> Parse(std::string_view text) const;

  struct Token {
    char letter;  // Zero for literal text.
    int count;
    std::string literal;
  };

 private:
  std::vector<Token> tokens_;
};

}  // namespace parka
