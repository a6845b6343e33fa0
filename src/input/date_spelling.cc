#include "input/date_spelling.h"

#include <array>
#include <chrono>
#include <format>
#include <span>

#include "base/text.h"
#include "input/text_cursor.h"

namespace parka {
namespace {

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

// From 1, for a name or its first three letters or more. Otherwise 0.
int NumberOfName(std::span<const std::string_view> names, std::string_view word) {
  if (word.size() < 3) return 0;
  const std::string lower = Lower(word);
  for (int i = 0; i < std::ssize(names); ++i) {
    if (names[i].starts_with(lower)) return i + 1;
  }
  return 0;
}

int SmallNumber(std::string_view digits) {
  return digits.size() <= 2 ? ParseNumber<int>(digits).value_or(-1) : -1;
}

// Two digits mean 1969 to 2068, as in POSIX.
std::string IsoDate(std::string_view year_digits, int month, int day) {
  if ((year_digits.size() != 2 && year_digits.size() != 4) || month < 1 || day < 1) return "";
  int year = ParseNumber<int>(year_digits).value_or(0);
  if (year_digits.size() == 2) year += year < 69 ? 2000 : 1900;
  const bool exists = (std::chrono::year(year) / month / day).ok();
  return exists ? std::format("{:04}-{:02}-{:02}", year, month, day) : "";
}

DateReadings Certain(std::string_view year, int month, int day) {
  const std::string date = IsoDate(year, month, day);
  return {date, date, year.size() == 2};
}

int TakeDay(std::string_view digits, TextCursor& in) {
  for (const std::string_view ending : {"st", "nd", "rd", "th"}) {
    if (in.Take(ending)) break;
  }
  return SmallNumber(digits);
}

DateReadings TakeDate(TextCursor& in, bool is_order_given) {
  std::string_view word = in.Letters();
  if (NumberOfName(kWeekdays, word) > 0 && !in.AnyOf(", ").empty()) word = in.Letters();
  if (!word.empty()) {  // Jan 31, 2024
    const int month = NumberOfName(kMonths, word);
    if (month == 0 || in.AnyOf(" .-").empty()) return {};
    const int day = TakeDay(in.Digits(), in);
    return in.AnyOf(", -").empty() ? DateReadings() : Certain(in.Digits(), month, day);
  }

  const std::string_view first = in.Digits();
  TextCursor named = in;
  const int day = TakeDay(first, named);
  named.AnyOf(" ./-");
  if (const int month = NumberOfName(kMonths, named.Letters())) {  // 31 Jan 2024, 2024-Jan-31
    in = named;
    in.AnyOf(" ,./-");
    const std::string_view last = in.Digits();
    return first.size() == 4 ? Certain(first, month, SmallNumber(last)) : Certain(last, month, day);
  }

  const std::string_view mark = in.AnyOf("/.-");
  if (mark.size() != 1) return {};
  const int second = SmallNumber(in.Digits());
  if (!in.Take(mark)) return {};
  const std::string_view last = in.Digits();
  if (first.size() == 4) return Certain(first, second, SmallNumber(last));
  if (last.size() == 2 && mark != "/" && !is_order_given) return {};
  return {IsoDate(last, second, SmallNumber(first)), IsoDate(last, SmallNumber(first), second),
          last.size() == 2};
}

bool TakeOffset(TextCursor& in, std::string& out) {
  const std::string zone = Lower(in.Letters());
  if (!zone.empty() && zone != "z" && zone != "utc" && zone != "gmt") return false;
  const std::string_view sign = in.AnyOf("+-");
  if (sign.empty()) {
    if (!zone.empty()) out += 'Z';
    return true;
  }
  const std::string_view digits = in.Digits();
  const bool is_joined = digits.size() == 4;
  const int hours = SmallNumber(is_joined ? digits.substr(0, 2) : digits);
  int minutes = is_joined ? SmallNumber(digits.substr(2)) : 0;
  if (!is_joined && in.Take(":")) minutes = SmallNumber(in.Digits());
  out += std::format("{}{:02}:{:02}", sign, hours, minutes);
  return sign.size() == 1 && hours >= 0 && minutes >= 0;
}

}  // namespace

std::optional<std::string> ReadTime(std::string_view text) {
  TextCursor in(text);
  int hour = SmallNumber(in.Digits());
  if (hour < 0 || !in.Take(":")) return std::nullopt;
  const std::string_view minute = in.Digits();
  const bool has_second = in.Take(":");
  const std::string_view second = has_second ? in.Digits() : "00";
  if (minute.size() != 2 || second.size() != 2) return std::nullopt;
  std::string fraction;
  if (has_second && (in.Take(".") || in.Take(","))) fraction = "." + std::string(in.Digits());

  in.AnyOf(" ");
  in.Take("\u202F");
  TextCursor after = in;
  if (const std::string half = Lower(after.Letters()); half == "am" || half == "pm") {
    if (hour < 1 || hour > 12) return std::nullopt;
    hour = (hour % 12) + (half == "pm" ? 12 : 0);
    in = after;
    in.AnyOf(" ");
  }
  std::string time = std::format("{:02}:{}:{}{}", hour, minute, second, fraction);
  return TakeOffset(in, time) && in.rest().empty() ? std::optional(time) : std::nullopt;
}

DateReadings ReadDate(std::string_view text, bool is_order_given) {
  constexpr std::size_t kLongest = 64;
  if (text.size() > kLongest) return {};
  TextCursor in(text);
  DateReadings readings = TakeDate(in, is_order_given);
  if (in.rest().empty()) return readings;
  if (in.AnyOf(" ,Tt").empty()) return {};
  const std::optional<std::string> time = ReadTime(in.rest());
  if (!time) return {};
  for (std::string* const date : {&readings.day_first, &readings.month_first}) {
    if (!date->empty()) *date += "T" + *time;
  }
  return readings;
}

}  // namespace parka
