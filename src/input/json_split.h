#pragma once

#include <cstddef>
#include <string_view>

namespace parka {

// Takes the next line that is not blank off the front of `text`. Empty at the end.
std::string_view TakeJsonLine(std::string_view& text);

struct JsonSpan {
  std::string_view text;  // Empty at the end.
  bool is_closed = true;  // If not, it runs to the end of the text.
};

// Takes the next value off the front of an array's items, or of values that follow one another.
// It only matches brackets and quotes.
JsonSpan TakeJsonValue(std::string_view& text);

// The length of the values that end within the text.
std::size_t WholeJsonValues(std::string_view text);

}  // namespace parka
