#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parka/input.h"

namespace parka {

// What a date, with or without a time, may mean: in ISO 8601, or empty if it cannot be read that
// way. The two are the same if the spelling leaves no doubt, as in 31 Jan 2024.
struct DateReadings {
  std::string day_first;
  std::string month_first;
  bool has_short_year = false;  // Then even the year's place is a guess, unless it is given.

  const std::string& In(DateOrder order) const {
    return order == DateOrder::kDayFirst ? day_first : month_first;
  }
};

// Without `is_order_given`, 1.2.24 and 10-11-12 are taken for codes.
DateReadings ReadDate(std::string_view text, bool is_order_given);

// A time such as 8:30 PM, with any offset, in ISO 8601.
std::optional<std::string> ReadTime(std::string_view text);

}  // namespace parka
