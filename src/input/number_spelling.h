#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parka/input.h"

namespace parka {

struct PlainNumber {
  std::string text;  // As programs write it, such as -1234.5.

  // Other things look the same: (3) may be a label, and 555 123 456 a phone number.
  bool is_doubtful = false;
};

// Reads a number as people write it with that decimal mark: with groups of thousands, a typographic
// or trailing minus, or an accountant's brackets.
std::optional<PlainNumber> ReadNumber(std::string_view text, DecimalMark mark);

// Whether it has the shape of 1.234, which is a thousand and more where commas mark decimals.
bool MayBeThousands(std::string_view text);

}  // namespace parka
