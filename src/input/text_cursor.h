#pragma once

#include <algorithm>
#include <string_view>

namespace parka {

// Takes the pieces of a short text off its front.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }

  bool Take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  template <typename Test>
  std::string_view TakeWhile(const Test& test) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, test));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view Digits() {
    return TakeWhile([](char c) { return c >= '0' && c <= '9'; });
  }
  std::string_view Letters() {
    return TakeWhile([](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); });
  }
  std::string_view AnyOf(std::string_view characters) {
    return TakeWhile([&](char c) { return characters.contains(c); });
  }

 private:
  std::string_view rest_;
};

}  // namespace parka
