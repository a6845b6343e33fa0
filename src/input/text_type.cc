#include "input/text_type.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <string>
#include <utility>

#include <arrow/type.h>

#include "base/text.h"
#include "input/date_spelling.h"
#include "input/number_spelling.h"
#include "schema/value_parse.h"

namespace parka {
namespace {

enum Candidate : std::uint8_t {
  kBoolean = 1,
  kLong = 2,
  kDouble = 4,
  kLongDecimal = 8,
  kDate = 16,
  kLocalTimestamp = 32,
  kTimestamp = 64,
  kUnset = 128,
};
constexpr int kNumbers = kLong | kDouble | kLongDecimal;

enum SeenInWay : std::uint8_t { kOnlyNumber = 1, kOnlyDate = 2, kFraction = 4, kBeyondInt = 8 };
enum Seen : std::uint8_t { kNullWord = 1, kSureNumber = 2, kRespeltNumber = 4, kRespeltDate = 8 };

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> lower_words) {
  constexpr std::size_t kLongest = 5;
  return text.size() <= kLongest && std::ranges::contains(lower_words, Lower(text));
}

int NumberCandidates(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty()) return 0;
  constexpr std::array<std::string_view, 5> kWords = {"NaN", "nan", "Infinity", "Inf", "inf"};
  // +4712345678 and 007 are codes, not amounts.
  if (!IsDigit(digits[0]) && digits[0] != '.')
    return std::ranges::contains(kWords, digits) ? kDouble : 0;
  if (digits[0] == '0' && IsDigits(digits.substr(1, 1))) return 0;
  if (!IsDigits(digits)) return ParseNumber<double>(text) ? kDouble : 0;
  if (digits.size() <= 15) return kNumbers;
  return (ParseNumber<std::int64_t>(text) ? kLong : 0) | (digits.size() <= 38 ? kLongDecimal : 0);
}

// What a table's integer column would lack for it.
int NeedsOf(std::string_view number) {
  if (number.size() < 10 && IsDigits(number)) return 0;
  const auto value = ParseNumber<double>(number.substr(number.starts_with('+') ? 1 : 0));
  if (!value || !std::isfinite(*value)) return 0;
  if (*value != std::trunc(*value)) return kFraction;
  using Int = std::numeric_limits<std::int32_t>;
  return (*value < Int::min() || *value > Int::max()) && std::abs(*value) <= 0x1p63 ? kBeyondInt
                                                                                    : 0;
}

int TimeCandidates(std::string_view iso) {
  constexpr std::size_t kDateLength = std::string_view("2026-01-31").size();
  const auto timestamp =
      iso.size() >= kDateLength && iso[4] == '-' ? ParseTimestamp(iso) : std::nullopt;
  if (!timestamp) return 0;
  if (timestamp->has_offset) return kTimestamp;
  return kLocalTimestamp | kTimestamp | (iso.size() == kDateLength ? kDate : 0);
}

}  // namespace

bool IsNullWord(std::string_view text) {
  return !text.empty() && !IsDigit(text[0]) &&
         IsOneOf(text, {"na", "n/a", "#n/a", "null", "none", "\\n"});
}

void TextType::Add(std::string_view text, const InputOptions& options) {
  // Among a few words, numbers and dates may still show the habits of a column that is not text.
  constexpr int kManyWords = 100;
  if (words_in_a_row_ == kManyWords || std::ranges::contains(options.nulls, text)) return;
  text = Trim(text);
  if (text.empty()) return;
  const bool is_text = (ways_[0].candidates | ways_[1].candidates) == 0;
  if (is_text && !IsDigit(text[0]) && text[0] != '-') return;
  const int words_before = std::exchange(words_in_a_row_, 0);
  const bool may_be_plain =
      !text.contains('.') || (options.decimal_mark != DecimalMark::kComma && !MayBeThousands(text));
  if (may_be_plain && AddPlain(text)) return;
  int candidates = TimeCandidates(text);
  if (candidates == 0) {
    if (AddNumber(text, options.decimal_mark) || AddDate(text, options.date_order)) return;
    if (IsNullWord(text)) {
      seen_ |= kNullWord;
      return;
    }
    candidates = IsOneOf(text, {"true", "false"}) ? kBoolean : 0;
    if (candidates == 0) words_in_a_row_ = words_before + 1;
  }
  for (Way& way : ways_) way.candidates &= candidates;
}

void TextType::AddPlainNumber(std::string_view text) {
  if (!AddPlain(text)) ways_[0].candidates = ways_[1].candidates = 0;
}

bool TextType::AddPlain(std::string_view text) {
  const int candidates = NumberCandidates(text);
  if (candidates == 0) return false;
  const bool has_point = text.contains('.');
  // One fraction is enough to know, and each takes parsing.
  const int needs = has_point && (ways_[0].seen & kFraction) != 0 ? 0 : NeedsOf(text);
  ways_[0].candidates &= candidates;
  ways_[0].seen |= needs | (has_point ? kOnlyNumber : 0);
  ways_[1].candidates &= has_point ? 0 : candidates;
  ways_[1].seen |= has_point ? 0 : needs;
  seen_ |= kSureNumber;
  return true;
}

bool TextType::AddNumber(std::string_view text, std::optional<DecimalMark> given) {
  std::array<std::optional<PlainNumber>, 2> numbers;
  for (const DecimalMark mark : {DecimalMark::kPoint, DecimalMark::kComma}) {
    if (given.value_or(mark) == mark) numbers[std::to_underlying(mark)] = ReadNumber(text, mark);
  }
  if (!numbers[0] && !numbers[1]) return false;
  for (int i = 0; i < 2; ++i) {
    ways_[i].candidates &= numbers[i] ? NumberCandidates(numbers[i]->text) : 0;
    if (!numbers[i]) continue;
    ways_[i].seen |= NeedsOf(numbers[i]->text);
    if (numbers[i]->is_doubtful) continue;
    seen_ |= kSureNumber;
    if (!numbers[1 - i]) ways_[i].seen |= kOnlyNumber;
  }
  seen_ |= kRespeltNumber;
  return true;
}

bool TextType::AddDate(std::string_view text, std::optional<DateOrder> given) {
  const DateReadings date = ReadDate(text, given.has_value());
  const std::array candidates = {TimeCandidates(date.In(given.value_or(DateOrder::kDayFirst))),
                                 TimeCandidates(date.In(given.value_or(DateOrder::kMonthFirst)))};
  if ((candidates[0] | candidates[1]) == 0) return false;
  for (int i = 0; i < 2; ++i) {
    ways_[i].candidates &= candidates[i];
    if (candidates[1 - i] == 0 && !date.has_short_year) ways_[i].seen |= kOnlyDate;
  }
  seen_ |= kRespeltDate;
  return true;
}

void TextType::Add(const TextType& other) {
  for (int i = 0; i < 2; ++i) {
    ways_[i].candidates &= other.ways_[i].candidates;
    ways_[i].seen |= other.ways_[i].seen;
  }
  seen_ |= other.seen_;
}

Habits TextType::habits() const {
  const int one_way_only = ways_[0].seen ^ ways_[1].seen;
  Habits habits;
  if ((one_way_only & kOnlyNumber) != 0)
    habits.decimal_mark =
        (ways_[0].seen & kOnlyNumber) != 0 ? DecimalMark::kPoint : DecimalMark::kComma;
  if ((one_way_only & kOnlyDate) != 0)
    habits.date_order =
        (ways_[0].seen & kOnlyDate) != 0 ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  return habits;
}

bool TextType::is_inconsistent() const {
  return (ways_[0].seen & ways_[1].seen & (kOnlyNumber | kOnlyDate)) != 0;
}

bool TextType::is_respelt() const { return (seen_ & (kRespeltNumber | kRespeltDate)) != 0; }

const TextType::Way& TextType::NumberWay(std::optional<DecimalMark> mark) const {
  if (mark) return ways_[std::to_underlying(*mark)];
  const bool needs_commas =
      (ways_[0].candidates & kNumbers) == 0 && (ways_[1].candidates & kNumbers) != 0;
  return ways_[needs_commas ? 1 : 0];
}

TypePtr TextType::Choose(std::optional<DecimalMark> mark, bool is_identifier) const {
  const bool is_number =
      (seen_ & kSureNumber) != 0 && (!is_identifier || (seen_ & kRespeltNumber) == 0);
  const int candidates = (is_number ? NumberWay(mark).candidates & kNumbers : 0) |
                         ((ways_[0].candidates | ways_[1].candidates) & ~kNumbers);
  const auto may_be = [&](Candidate candidate) { return (candidates & candidate) != 0; };
  if (is_identifier && (seen_ & kNullWord) != 0) return arrow::utf8();
  if (may_be(kUnset)) return arrow::null();
  if (may_be(kBoolean)) return arrow::boolean();
  if (may_be(kLong)) return arrow::int64();
  if (may_be(kDate)) return arrow::date32();
  if (may_be(kLongDecimal)) return arrow::decimal128(38, 0);
  if (is_identifier) return arrow::utf8();
  if (may_be(kDouble)) return arrow::float64();
  if (may_be(kLocalTimestamp)) return arrow::timestamp(arrow::TimeUnit::MICRO);
  return may_be(kTimestamp) ? arrow::timestamp(arrow::TimeUnit::MICRO, "UTC") : arrow::utf8();
}

TypePtr TextType::Widen(const TypePtr& type, std::optional<DecimalMark> mark,
                        bool is_identifier) const {
  if (type->id() != arrow::Type::INT32 && type->id() != arrow::Type::INT64) return type;
  const int seen = NumberWay(mark).seen;
  if ((seen & kFraction) != 0 && !is_identifier) return arrow::float64();
  return (seen & kBeyondInt) != 0 ? arrow::int64() : type;
}

}  // namespace parka
