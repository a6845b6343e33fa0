#include "schema/value_parse.h"

#include <cmath>
#include <format>
#include <string>

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>
#include <arrow/util/value_parsing.h>

#include "base/fail.h"
#include "base/text.h"
#include "schema/value_text.h"

namespace parka {
namespace {

using arrow::Type;

template <typename T>
bool AppendIfSet(const std::optional<T>& value, ColumnBuilder& column) {
  if (value) column.AppendValue(*value);
  return value.has_value();
}

std::optional<bool> ParseBool(std::string_view text) {
  const std::string lower = Lower(text);
  if (lower == "true" || lower == "1") return true;
  if (lower == "false" || lower == "0") return false;
  return std::nullopt;
}

std::string_view WithoutPlus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

std::optional<arrow::Decimal128> ParseDecimal(std::string_view text, int precision, int scale) {
  arrow::Decimal256 value;
  int text_precision = 0;
  int text_scale = 0;
  if (!arrow::Decimal256::FromString(text, &value, &text_precision, &text_scale).ok() ||
      text_precision > 76 || text_scale > 76 || text_precision - text_scale + scale > 76) {
    return std::nullopt;
  }
  const auto scaled = value.Rescale(text_scale, scale);
  if (!scaled.ok() || !scaled->FitsInPrecision(precision)) return std::nullopt;
  const auto words = scaled->little_endian_array();
  return arrow::Decimal128(static_cast<std::int64_t>(words[1]), words[0]);
}

template <typename Integer>
std::optional<Integer> ParseInteger(std::string_view text) {
  if (const auto value = ParseNumber<Integer>(WithoutPlus(text))) return value;
  // Data frames write 3.0 for 3 in a column that has nulls.
  const auto whole = ParseDecimal(text, 19, 0);
  return whole ? ParseNumber<Integer>(whole->ToIntegerString()) : std::nullopt;
}

// Some programs print a large double as its shortest digits, and zeros up to the point.
bool SpellsDouble(std::string_view digits, double value) {
  if (digits == std::format("{:.0f}", value)) return true;
  constexpr std::size_t kLongestShortest = 17;
  return digits.find_last_not_of('0') < kLongestShortest;
}

// A fraction is rounded as always, but an integer that would change is likely an id.
std::optional<double> ParseDouble(std::string_view text) {
  constexpr std::size_t kExactDigits = 15;
  const auto value = ParseNumber<double>(WithoutPlus(text));
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (!value || digits.size() <= kExactDigits || !IsDigits(digits)) return value;
  const auto integer = ParseNumber<std::int64_t>(text);
  const bool is_exact = integer
                            ? static_cast<long double>(*value) == static_cast<long double>(*integer)
                            : SpellsDouble(digits, std::abs(*value));
  return is_exact ? value : std::nullopt;
}

template <typename ArrowType>
auto ParseWithArrow(std::string_view text, const arrow::DataType& type) {
  typename ArrowType::c_type value{};
  const bool parsed = arrow::internal::ParseValue(
      static_cast<const ArrowType&>(type), std::to_address(text.begin()), text.size(), &value);
  return parsed ? std::optional(value) : std::nullopt;
}

// Arrow refuses more fraction digits than the unit has, even zeros.
std::string WithoutTrailingZeros(std::string_view time) {
  const std::size_t dot = time.find('.');
  if (dot == std::string_view::npos) return std::string(time);
  const std::size_t end = std::min(time.find_first_not_of("0123456789", dot + 1), time.size());
  const std::size_t last = time.find_last_not_of('0', end - 1);
  return std::string(time.substr(0, last == dot ? dot : last + 1)).append(time.substr(end));
}

std::optional<std::int64_t> ParseTimestampAs(std::string_view text, const arrow::DataType& type) {
  const auto parsed = ParseTimestamp(text);
  const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
  // A wall-clock column would lose the offset.
  if (!parsed || (parsed->has_offset && timestamp.timezone().empty())) return std::nullopt;
  if (timestamp.unit() == arrow::TimeUnit::MICRO) return parsed->micros;
  return parsed->micros % 1000 == 0 ? std::optional(parsed->micros / 1000) : std::nullopt;
}

bool AppendBase64(std::string_view text, ColumnBuilder& column) {
  const auto bytes = arrow::util::base64_decode(text);
  const int width = column.type().byte_width();
  if (!bytes.ok() || (width > 0 && std::ssize(*bytes) != width)) return false;
  column.AppendBytes(*bytes);
  return true;
}

}  // namespace

bool AppendParsed(std::string_view text, ColumnBuilder& column) {
  if (column.id() == Type::STRING) {
    column.AppendBytes(text);
    return true;
  }
  text = Trim(text);
  const arrow::DataType& type = column.type();
  switch (column.id()) {
    case Type::BOOL:
      return AppendIfSet(ParseBool(text), column);
    case Type::INT32:
      return AppendIfSet(ParseInteger<std::int32_t>(text), column);
    case Type::INT64:
      return AppendIfSet(ParseInteger<std::int64_t>(text), column);
    case Type::FLOAT:
      return AppendIfSet(ParseNumber<float>(WithoutPlus(text)), column);
    case Type::DOUBLE:
      return AppendIfSet(ParseDouble(text), column);
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return AppendIfSet(ParseDecimal(text, decimal.precision(), decimal.scale()), column);
    }
    case Type::DATE32:
      return AppendIfSet(ParseWithArrow<arrow::Date32Type>(text, type), column);
    case Type::TIME32:
      return AppendIfSet(ParseWithArrow<arrow::Time32Type>(WithoutTrailingZeros(text), type),
                         column);
    case Type::TIME64:
      return AppendIfSet(ParseWithArrow<arrow::Time64Type>(WithoutTrailingZeros(text), type),
                         column);
    case Type::TIMESTAMP:
      return AppendIfSet(ParseTimestampAs(text, type), column);
    case Type::BINARY:
    case Type::FIXED_SIZE_BINARY:
      return AppendBase64(text, column);
    default:
      return false;
  }
}

ArrayPtr RepeatParsed(std::string_view text, const TypePtr& type, std::int64_t rows) {
  ColumnBuilder one(type);
  if (!AppendParsed(text, one))
    Fail(ErrorKind::kCorrupt, "{} is not a {}", Quote(text), TypeName(*type));
  return Check(arrow::MakeArrayFromScalar(*Check(one.Finish()->GetScalar(0)), rows));
}

std::optional<ParsedTimestamp> ParseTimestamp(std::string_view text) {
  const auto parse = [](std::string_view iso) {
    ParsedTimestamp parsed{};
    const bool ok = arrow::internal::ParseTimestampISO8601(std::to_address(iso.begin()), iso.size(),
                                                           arrow::TimeUnit::MICRO, &parsed.micros,
                                                           &parsed.has_offset);
    return ok ? std::optional(parsed) : std::nullopt;
  };
  return parse(text).or_else([&] { return parse(WithoutTrailingZeros(text)); });
}

}  // namespace parka
