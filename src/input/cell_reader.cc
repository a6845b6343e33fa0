#include "input/cell_reader.h"

#include <algorithm>
#include <format>
#include <string>

#include <arrow/type.h>

#include "base/fail.h"
#include "base/text.h"
#include "input/date_spelling.h"
#include "input/number_spelling.h"
#include "schema/column_error.h"
#include "schema/value_parse.h"
#include "schema/value_text.h"

namespace parka {
namespace {

using arrow::Type;

bool HoldsBytes(const ColumnBuilder& column) {
  return column.id() == Type::STRING || column.id() == Type::BINARY ||
         column.id() == Type::FIXED_SIZE_BINARY;
}

bool AppendBoolean(std::string_view text, ColumnBuilder& column) {
  const std::string word = Lower(text);
  if (word == "yes" || word == "y" || word == "t") return AppendParsed("true", column);
  return AppendParsed(word == "no" || word == "n" || word == "f" ? "false" : word, column);
}

// Spreadsheets add midnight to a date.
bool AppendIsoDate(std::string_view iso, ColumnBuilder& column) {
  const std::size_t time = iso.find('T');
  const bool is_midnight = column.id() == Type::DATE32 && time != std::string_view::npos &&
                           iso.find_first_not_of("0:.", time + 1) == std::string_view::npos;
  return AppendParsed(is_midnight ? iso.substr(0, time) : iso, column);
}

}  // namespace

bool CellReader::IsNull(std::string_view text, const ColumnBuilder& column) const {
  if (std::ranges::contains(options_.nulls, text)) return true;
  if (column.id() == Type::STRING || column.id() == Type::BINARY) return false;
  text = Trim(text);
  return text.empty() || (IsNullWord(text) && !HoldsBytes(column));
}

void CellReader::Append(std::string_view text, ColumnBuilder& column) {
  // Most cells end here. Only a decimal comma or a given null could change their meaning.
  const bool is_plain = options_.nulls.empty() && !text.empty() && text[0] >= '0' &&
                        text[0] <= '9' && points_ == PointRule::kAlways &&
                        options_.decimal_mark != DecimalMark::kComma;
  if (is_plain && AppendParsed(text, column)) return;
  if (IsNull(text, column)) {
    column.AppendNull();
  } else if (HoldsBytes(column) ? !AppendParsed(text, column) : !AppendValue(Trim(text), column)) {
    FailOnValue(Quote(text), column);
  }
}

bool CellReader::AppendValue(std::string_view text, ColumnBuilder& column) {
  switch (column.id()) {
    case Type::BOOL:
      return AppendBoolean(text, column);
    case Type::DATE32:
    case Type::TIMESTAMP:
      return AppendParsed(text, column) || AppendDate(text, column);
    case Type::TIME32:
    case Type::TIME64:
      return AppendParsed(text, column) || AppendParsed(ReadTime(text).value_or(""), column);
    default:
      return column.children().empty() && AppendNumber(text, column);
  }
}

bool CellReader::AppendNumber(std::string_view text, ColumnBuilder& column) {
  const std::optional<DecimalMark> given = options_.decimal_mark;
  const bool is_plain = given ? given == DecimalMark::kPoint || !text.contains('.')
                              : points_ == PointRule::kAlways || !MayBeThousands(text);
  if (is_plain && AppendParsed(text, column)) return true;

  const auto by_point =
      given == DecimalMark::kComma ? std::nullopt : ReadNumber(text, DecimalMark::kPoint);
  const auto by_comma =
      given == DecimalMark::kPoint ? std::nullopt : ReadNumber(text, DecimalMark::kComma);
  if (!by_comma || (by_point && by_point->text == by_comma->text))
    return by_point && AppendParsed(by_point->text, column);
  if (given || (!by_point && points_ != PointRule::kAlways))
    return AppendParsed(by_comma->text, column);

  std::optional<DecimalMark> mark = points_ == PointRule::kAlways && by_point && !text.contains(',')
                                        ? DecimalMark::kPoint
                                        : habits().decimal_mark;
  if (!mark && points_ == PointRule::kByDefault && !text.contains(',')) mark = DecimalMark::kPoint;
  if (mark) {
    const auto& number = mark == DecimalMark::kPoint ? by_point : by_comma;
    return number && AppendParsed(number->text, column);
  }
  throw ColumnError(std::format(
      "{} is {} with --decimal-comma, but {} with --decimal-point; add one of those flags",
      Quote(text), by_comma->text, by_point ? by_point->text : "not a number"));
}

bool CellReader::AppendDate(std::string_view text, ColumnBuilder& column) {
  std::optional<DateOrder> order = options_.date_order;
  const DateReadings date = ReadDate(text, order.has_value());
  if (date.day_first.empty() && date.month_first.empty()) return false;
  if (!order && date.has_short_year) {
    throw ColumnError(std::format(
        "{} has a year of two digits; if that comes last, add --date-order dmy or --date-order mdy",
        Quote(text)));
  }
  if (!order && (date.month_first.empty() || date.day_first == date.month_first))
    order = DateOrder::kDayFirst;
  if (!order) order = date.day_first.empty() ? DateOrder::kMonthFirst : habits().date_order;
  if (order) return AppendIsoDate(date.In(*order), column);
  throw ColumnError(std::format(
      "{} is {} with --date-order dmy, but {} with --date-order mdy; add one of those flags",
      Quote(text), date.day_first, date.month_first));
}

const Habits& CellReader::habits() {
  if (!habits_) habits_ = find_habits_();
  return *habits_;
}

void FailOnValue(std::string_view found, const ColumnBuilder& column) {
  Fail(ErrorKind::kBadInput, "{} does not fit the table's type, {}", found,
       TypeName(column.type()));
}

}  // namespace parka
