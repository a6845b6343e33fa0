#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace parka {

std::vector<std::string> Split(std::string_view text, char separator);

// A comma-separated list, with its items trimmed and the empty ones left out.
std::vector<std::string> SplitList(std::string_view text);

std::string Join(std::span<const std::string> items, std::string_view separator);
std::string_view Trim(std::string_view text);
std::string Lower(std::string_view text);
bool IsDigits(std::string_view text);
bool IsAscii(std::string_view text);

// Makes control characters visible, so that a user's text cannot drive a terminal.
std::string Printable(std::string_view text);

// A value for a message: printable, shortened and in quotes.
std::string Quote(std::string_view text);

// " Did you mean 'x'?", or nothing if no candidate is close to `word`.
std::string Suggest(std::string_view word, std::span<const std::string> candidates);

// Empty unless all of `text` is a number that fits.
template <typename Number, typename... Base>
std::optional<Number> ParseNumber(std::string_view text, Base... base) {
  Number value{};
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value, base...);
  if (error != std::errc() || end != last) return std::nullopt;
  return value;
}

}  // namespace parka
