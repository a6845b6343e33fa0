#include "schema/joda.h"

#include <algorithm>
#include <array>
#include <format>
#include <map>

#include "base/fail.h"
#include "base/text.h"

namespace parka {
namespace {

namespace chrono = std::chrono;
using Token = JodaPattern::Token;

constexpr std::array<std::string_view, 12> kMonths = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
constexpr std::array<std::string_view, 2> kHalfDays = {"AM", "PM"};
constexpr std::string_view kParsedLetters = "yYMdDEaHhkKmsSZ";
constexpr std::string_view kOnlyPrintedLetters = "xweCG";

bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool IsNumber(const Token& token) {
  return std::string_view("yYxwedDHhkKmsSC").contains(token.letter) ||
         (token.letter == 'M' && token.count < 3);
}

std::string OffsetText(chrono::seconds offset, std::string_view separator) {
  const std::int64_t minutes = std::abs(offset.count()) / 60;
  return std::format("{}{:02}{}{:02}", offset.count() < 0 ? '-' : '+', minutes / 60, separator,
                     minutes % 60);
}

std::optional<int> TakeNumber(std::string_view& text, std::size_t most_digits) {
  const std::size_t digits =
      std::min({text.find_first_not_of("0123456789"), text.size(), most_digits});
  const auto number = ParseNumber<int>(text.substr(0, digits));
  text.remove_prefix(digits);
  return number;
}

bool TakeText(std::string_view& text, std::string_view wanted) {
  if (Lower(text.substr(0, wanted.size())) != Lower(wanted)) return false;
  text.remove_prefix(wanted.size());
  return true;
}

// From 1, whether the name is whole or cut to three letters.
std::optional<int> TakeName(std::string_view& text, std::span<const std::string_view> names) {
  for (int i = 0; i < std::ssize(names); ++i) {
    if (TakeText(text, names[i]) || TakeText(text, names[i].substr(0, 3))) return i + 1;
  }
  return std::nullopt;
}

// In seconds, from Z, +8, +08:00 or +0800.
std::optional<int> TakeOffset(std::string_view& text) {
  if (TakeText(text, "Z")) return 0;
  const bool is_west = TakeText(text, "-");
  const std::optional<int> hours =
      is_west || TakeText(text, "+") ? TakeNumber(text, 2) : std::nullopt;
  TakeText(text, ":");
  const int minutes = TakeNumber(text, 2).value_or(0);
  if (!hours || *hours > 23 || minutes > 59) return std::nullopt;
  return ((*hours * 60) + minutes) * (is_west ? -60 : 60);
}

std::optional<int> TakeField(const Token& token, bool number_follows, std::string_view& text) {
  if (token.letter == 'Z') return TakeOffset(text);
  if (token.letter == 'a') return TakeName(text, kHalfDays);
  if (token.letter == 'E') return TakeName(text, kWeekdays);
  if (!IsNumber(token)) return TakeName(text, kMonths);

  const std::size_t before = text.size();
  if (token.letter == 'S') {
    const std::string digits(text.substr(0, 3));
    if (!TakeNumber(text, std::min(token.count, 9))) return std::nullopt;
    return ParseNumber<int>((digits.substr(0, before - text.size()) + "00").substr(0, 3));
  }
  if (token.letter != 'y' && token.letter != 'Y')
    return TakeNumber(text, std::max(token.count, token.letter == 'D' ? 3 : 2));
  const std::optional<int> year = TakeNumber(text, number_follows ? token.count : 5);
  if (!year || token.count != 2 || before - text.size() != 2) return year;
  // Joda puts a year of two digits between 80 years ago and 19 years ahead.
  const chrono::year_month_day today(chrono::floor<chrono::days>(chrono::system_clock::now()));
  const int lowest = static_cast<int>(today.year()) - 80;
  return lowest + ((*year - (lowest % 100) + 100) % 100);
}

std::optional<std::int64_t> WallClockMs(const std::map<char, int>& fields) {
  const auto field = [&](char letter, int fallback) {
    return fields.contains(letter) ? fields.at(letter) : fallback;
  };
  const bool has_day = fields.contains('M') || fields.contains('d') || fields.contains('D');
  const chrono::year year(field('y', field('Y', has_day ? 2000 : 1970)));
  const chrono::year_month_day date = year / field('M', 1) / field('d', 1);
  const int in_half_day = field('K', field('h', 0) % 12) + (field('a', 1) == 2 ? 12 : 0);
  const int hour = field('H', field('k', in_half_day) % 24);
  if (!date.ok() || hour > 23 || field('h', 1) > 12 || field('k', 1) > 24 || field('m', 0) > 59 ||
      field('s', 0) > 59 || field('D', 1) < 1 || field('D', 1) > (year.is_leap() ? 366 : 365)) {
    return std::nullopt;
  }
  return (chrono::sys_days(date).time_since_epoch() + chrono::days(field('D', 1) - 1) +
          chrono::hours(hour) + chrono::minutes(field('m', 0)) + chrono::seconds(field('s', 0)) +
          chrono::milliseconds(field('S', 0)))
      .count();
}

std::int64_t NumberOf(char letter, chrono::sys_days day, chrono::milliseconds time) {
  const auto day_of_year = [](chrono::sys_days of) {
    return 1 + (of - chrono::sys_days(chrono::year_month_day(of).year() / 1 / 1)).count();
  };
  const chrono::year_month_day date(day);
  const int weekday = static_cast<int>(chrono::weekday(day).iso_encoding());
  const chrono::sys_days thursday = day + chrono::days(4 - weekday);  // It tells a week's year.
  const std::int64_t hour = time / chrono::hours(1);
  switch (letter) {
    case 'x':
      return static_cast<int>(chrono::year_month_day(thursday).year());
    case 'w':
      return (day_of_year(thursday) + 6) / 7;
    case 'C':
      return static_cast<int>(date.year()) / 100;
    case 'M':
      return static_cast<unsigned>(date.month());
    case 'd':
      return static_cast<unsigned>(date.day());
    case 'D':
      return day_of_year(day);
    case 'e':
    case 'E':
      return weekday;
    case 'H':
      return hour;
    case 'K':
      return hour % 12;
    case 'k':
      return hour == 0 ? 24 : hour;
    case 'h':
      return hour % 12 == 0 ? 12 : hour % 12;
    case 'a':
      return 1 + (hour / 12);
    case 'm':
      return time / chrono::minutes(1) % 60;
    case 's':
      return time / chrono::seconds(1) % 60;
    case 'S':
      return time.count() % 1000;
    default:
      return static_cast<int>(date.year());
  }
}

std::string FieldText(const Token& token, std::int64_t number) {
  if (token.letter == 'G') return number > 0 ? "AD" : "BC";
  if (token.letter == 'a') return std::string(kHalfDays[number - 1]);
  if (token.letter == 'S')
    return std::format("{:03}", number).append(token.count, '0').substr(0, token.count);
  if (!IsNumber(token)) {
    const std::string_view name = token.letter == 'M' ? kMonths[number - 1] : kWeekdays[number - 1];
    return std::string(token.count >= 4 ? name : name.substr(0, 3));
  }
  const bool is_short_year = token.count == 2 && std::string_view("yYx").contains(token.letter);
  if (is_short_year) number = std::abs(number) % 100;
  return std::format("{}{:0{}}", number < 0 ? "-" : "", std::abs(number), token.count);
}

}  // namespace

TimeZone TimeZone::Named(std::string_view name) {
  if (name == "UTC" || name == "GMT") return TimeZone();
  if (std::string_view rest = name; name.starts_with("GMT") && TakeText(rest, "GMT")) {
    if (const auto offset = TakeOffset(rest); offset && rest.empty())
      return TimeZone(chrono::seconds(*offset));
  }
  try {
    TimeZone zone;
    zone.rules_ = chrono::locate_zone(name);
    return zone;
  } catch (const std::runtime_error&) {
    Fail(ErrorKind::kBadInput,
         "{} is not a time zone; give UTC, an offset such as GMT+8:00, or a name such as "
         "Asia/Kolkata",
         Quote(name));
  }
}

std::string TimeZone::Id() const {
  if (rules_ != nullptr) return std::string(rules_->name());
  return offset_.count() == 0 ? "UTC" : OffsetText(offset_, ":");
}

chrono::seconds TimeZone::OffsetAt(std::int64_t epoch_ms) const {
  return rules_ == nullptr ? offset_
                           : rules_
                                 ->get_info(chrono::sys_time<chrono::milliseconds>(
                                     chrono::milliseconds(epoch_ms)))
                                 .offset;
}

std::optional<std::int64_t> TimeZone::EpochMs(std::int64_t wall_clock_ms) const {
  const chrono::milliseconds wall_clock(wall_clock_ms);
  if (rules_ == nullptr) return (wall_clock - offset_).count();
  const chrono::local_info info =
      rules_->get_info(chrono::local_time<chrono::milliseconds>(wall_clock));
  if (info.result == chrono::local_info::nonexistent) return std::nullopt;
  return (wall_clock - info.first.offset).count();
}

JodaPattern::JodaPattern(std::string_view pattern, bool is_for_parsing) {
  bool is_quoted = false;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (c == '\'' && !pattern.substr(i).starts_with("''")) {
      is_quoted = !is_quoted;
    } else if (is_quoted || !IsLetter(c)) {
      tokens_.push_back({0, 0, {c}});
      if (c == '\'') ++i;
    } else {
      const std::size_t end = std::min(pattern.find_first_not_of(c, i), pattern.size());
      const bool is_parsed = kParsedLetters.contains(c) && (c != 'Z' || end - i < 3);
      if (!is_parsed && (is_for_parsing || (c != 'Z' && !kOnlyPrintedLetters.contains(c)))) {
        Fail(ErrorKind::kBadInput, "Parka cannot {} {} in the pattern {}",
             is_for_parsing ? "parse" : "print", Quote(pattern.substr(i, end - i)), Quote(pattern));
      }
      tokens_.push_back({c, static_cast<int>(end - i)});
      i = end - 1;
    }
  }
}

std::string JodaPattern::Format(std::int64_t epoch_ms, const TimeZone& zone) const {
  const chrono::seconds offset = zone.OffsetAt(epoch_ms);
  const chrono::sys_time<chrono::milliseconds> wall_clock(chrono::milliseconds(epoch_ms) + offset);
  const auto day = chrono::floor<chrono::days>(wall_clock);
  std::string text;
  for (const Token& token : tokens_) {
    if (token.letter == 0) {
      text += token.literal;
    } else if (token.letter == 'Z') {
      text += token.count > 2 ? zone.Id() : OffsetText(offset, token.count == 2 ? ":" : "");
    } else {
      text += FieldText(token, NumberOf(token.letter, day, wall_clock - day));
    }
  }
  return text;
}

std::optional<JodaPattern::Parsed> JodaPattern::Parse(std::string_view text) const {
  std::map<char, int> fields;
  for (auto token = tokens_.begin(); token != tokens_.end(); ++token) {
    if (token->letter == 0) {
      if (!TakeText(text, token->literal)) return std::nullopt;
      continue;
    }
    const auto value = TakeField(*token, token + 1 != tokens_.end() && IsNumber(token[1]), text);
    if (!value) return std::nullopt;
    fields[token->letter] = *value;
  }
  const std::optional<std::int64_t> wall_clock = WallClockMs(fields);
  if (!wall_clock || !text.empty()) return std::nullopt;
  return Parsed{*wall_clock, fields.contains('Z')
                                 ? std::optional(TimeZone(chrono::seconds(fields.at('Z'))))
                                 : std::nullopt};
}

}  // namespace parka
