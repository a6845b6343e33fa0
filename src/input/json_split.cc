#include "input/json_split.h"

#include <algorithm>

#include "base/text.h"

namespace parka {
namespace {

// Where the closing quote is, or the text's size.
std::size_t EndOfString(std::string_view text, std::size_t opening) {
  std::size_t at = opening + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

}  // namespace

std::string_view TakeJsonLine(std::string_view& text) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = Trim(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (!line.empty()) return line;
  }
  return {};
}

JsonSpan TakeJsonValue(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(", \t\r\n"), text.size()));
  const auto take = [&](std::size_t length, bool is_closed) {
    const JsonSpan value{Trim(text.substr(0, length)), is_closed};
    text.remove_prefix(length);
    return value;
  };
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      at = EndOfString(text, at);
      if (at == text.size()) return take(at, false);
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      if (depth <= 1) return take(at + 1, true);
      --depth;
    } else if (depth == 0 && (c == ',' || c == '\n')) {
      return take(at, true);
    }
  }
  return take(text.size(), depth == 0);
}

std::size_t WholeJsonValues(std::string_view text) {
  std::size_t length = 0;
  // What reaches the end may go on beyond it.
  for (std::string_view rest = text; TakeJsonValue(rest).is_closed && !rest.empty();)
    length = text.size() - rest.size();
  return length;
}

}  // namespace parka
