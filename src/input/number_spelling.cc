#include "input/number_spelling.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "input/text_cursor.h"

namespace parka {
namespace {

// Both no-break spaces, the thin space, and Swiss apostrophes.
constexpr std::array<std::string_view, 6> kGroupMarks = {" ",      "\u00A0", "\u202F",
                                                         "\u2009", "'",      "\u2019"};

// Returns false if a group has another length than three.
bool TakeGroups(TextCursor& in, std::string_view mark, std::string& out, int& groups) {
  for (; in.Take(mark); ++groups) {
    const std::string_view digits = in.Digits();
    if (digits.size() != 3) return false;
    out += digits;
  }
  return true;
}

bool TakeExponent(TextCursor& in, std::string& out) {
  if (!in.Take("e") && !in.Take("E")) return true;
  out += in.Take("-") ? "e-" : "e";
  if (out.back() == 'e') in.Take("+");
  const std::string_view digits = in.Digits();
  out += digits;
  return !digits.empty();
}

}  // namespace

std::optional<PlainNumber> ReadNumber(std::string_view text, DecimalMark mark) {
  PlainNumber number;
  if (text.size() > 2 && text.starts_with('(') && text.ends_with(')')) {
    number = {"-", true};
    text = text.substr(1, text.size() - 2);
  } else if (text.ends_with('-')) {
    number = {"-", true};
    text.remove_suffix(1);
  }
  TextCursor in(text);
  if (number.text.empty() && (in.Take("-") || in.Take("\u2212"))) number.text = "-";
  if (number.text.empty() && in.Take("+")) number.text = "+";

  const bool has_comma = mark == DecimalMark::kComma;
  const std::string_view whole = in.Digits();
  number.text += whole;
  std::string_view group_mark = has_comma ? "." : ",";
  int groups = 0;
  if (!whole.empty() && whole.size() <= 3 && whole[0] != '0') {
    const auto* const other = std::ranges::find_if(
        kGroupMarks, [&](std::string_view candidate) { return in.rest().starts_with(candidate); });
    if (other != kGroupMarks.end()) group_mark = *other;
    if (!TakeGroups(in, group_mark, number.text, groups)) return std::nullopt;
  }
  std::string_view fraction;
  if (in.Take(has_comma ? "," : ".")) {
    fraction = in.Digits();
    if (fraction.empty()) return std::nullopt;
    (number.text += '.') += fraction;
  }
  if ((whole.empty() && fraction.empty()) || !TakeExponent(in, number.text) || !in.rest().empty())
    return std::nullopt;
  // The second is how an IP address looks.
  if (fraction.empty() && (group_mark == " " || (group_mark == "." && groups > 1)))
    number.is_doubtful = true;
  return number;
}

bool MayBeThousands(std::string_view text) {
  if (text.size() < 5 || text[text.size() - 4] != '.') return false;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return text.size() <= 7 && text[0] != '0' && IsDigits(text.substr(0, text.size() - 4)) &&
         IsDigits(text.substr(text.size() - 3));
}

}  // namespace parka
