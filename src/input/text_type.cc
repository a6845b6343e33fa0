#include "input/text_type.h"

#include <arrow/type.h>

#include "base/text.h"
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

int NumberCandidates(std::string_view text) {
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") return kDouble;
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  // 007 and +4712345678 are codes, not amounts.
  if (digits.empty() || (!IsDigits(digits.substr(0, 1)) && digits[0] != '.')) return 0;
  if (digits[0] == '0' && IsDigits(digits.substr(1, 1))) return 0;
  if (!IsDigits(digits)) return ParseNumber<double>(text) ? kDouble : 0;
  return (digits.size() <= 15 ? kDouble : 0) | (ParseNumber<std::int64_t>(text) ? kLong : 0) |
         (digits.size() <= 38 ? kLongDecimal : 0);
}

int CandidatesOf(std::string_view text) {
  if (const int number = NumberCandidates(text)) return number;
  if (text.size() <= 5) return Lower(text) == "true" || Lower(text) == "false" ? kBoolean : 0;
  const auto timestamp = ParseTimestamp(text);
  if (!timestamp) return 0;
  if (timestamp->has_offset) return kTimestamp;
  return kLocalTimestamp | kTimestamp |
         (text.size() == std::string_view("2026-01-31").size() ? kDate : 0);
}

}  // namespace

void TextType::Add(std::string_view text) {
  if (candidates_ != 0) candidates_ &= CandidatesOf(Trim(text));
}

TypePtr TextType::Choose(bool is_identifier) const {
  const auto may_be = [&](Candidate candidate) { return (candidates_ & candidate) != 0; };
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

}  // namespace parka
