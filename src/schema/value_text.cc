#include "schema/value_text.h"

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <format>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>

#include "base/text.h"

namespace parka {
namespace {

using arrow::Type;

template <typename Number, typename... Style>
void AppendNumber(Number value, std::string& out, Style... style) {
  std::array<char, 64> digits;  // NOLINT(*-member-init): to_chars fills what is read.
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value, style...).ptr);
}

void AppendPadded(std::int64_t value, int width, std::string& out) {
  const std::size_t start = out.size();
  AppendNumber(value, out);
  const auto length = static_cast<int>(out.size() - start);
  if (length < width) out.insert(start, width - length, '0');
}

std::int64_t FloorDivide(std::int64_t value, std::int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

void AppendDate(std::int64_t days, std::string& out) {
  // The calendar repeats every 400 years, which brings any date within the range of std::chrono.
  constexpr std::int64_t kCycleDays = 146'097;
  const std::int64_t cycles = FloorDivide(days, kCycleDays);
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(days - (cycles * kCycleDays))));
  const std::int64_t year = static_cast<int>(date.year()) + (400 * cycles);
  if (year < 0 || year > 9999) out += year < 0 ? '-' : '+';
  AppendPadded(std::abs(year), 4, out);
  AppendPadded(static_cast<unsigned>(date.month()), 2, out += '-');
  AppendPadded(static_cast<unsigned>(date.day()), 2, out += '-');
}

void AppendTime(std::int64_t micros, std::string& out) {
  const std::int64_t seconds = micros / 1'000'000;
  AppendPadded(seconds / 3600, 2, out);
  AppendPadded(seconds / 60 % 60, 2, out += ':');
  AppendPadded(seconds % 60, 2, out += ':');
  if (micros % 1'000'000 != 0) AppendPadded(micros % 1'000'000, 6, out += '.');
}

void AppendTimestamp(std::int64_t value, const arrow::TimestampType& type, std::string& out) {
  const std::int64_t micros_per_unit = type.unit() == arrow::TimeUnit::MILLI ? 1000 : 1;
  const std::int64_t units_per_day = 86'400'000'000 / micros_per_unit;
  AppendDate(FloorDivide(value, units_per_day), out);
  const std::int64_t units = ((value % units_per_day) + units_per_day) % units_per_day;
  AppendTime(units * micros_per_unit, out += 'T');
  if (!type.timezone().empty()) out += 'Z';
}

int ScaleOf(const ColumnView& column) {
  return static_cast<const arrow::DecimalType&>(column.type()).scale();
}

void AppendDecimal(const arrow::Decimal128& value, int scale, std::string& out) {
  std::string digits = value.ToIntegerString();
  if (digits.starts_with('-')) {
    out += '-';
    digits.erase(0, 1);
  }
  if (std::ssize(digits) <= scale) digits.insert(0, scale + 1 - digits.size(), '0');
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  out += digits;
}

// Returns false, having appended nothing, for a finite number.
bool AppendIfNotFinite(double value, std::string& out) {
  if (std::isnan(value)) out += "NaN";
  if (std::isinf(value)) out += value < 0 ? "-Infinity" : "Infinity";
  return !std::isfinite(value);
}

// A whole number keeps a ".0", so that whoever reads the text back sees a float.
template <typename Float, typename... Style>
void AppendFloat(Float value, std::string& out, Style... style) {
  if (AppendIfNotFinite(value, out)) return;
  const std::size_t start = out.size();
  AppendNumber(value, out, style...);
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
}

template <typename Float>
void AppendJavaFloat(Float value, std::string& out) {
  const double size = std::abs(static_cast<double>(value));
  if (!std::isfinite(value) || value == 0 || (size >= 1e-3 && size < 1e7)) {
    AppendFloat(value, out, std::chars_format::fixed);
    return;
  }
  std::string text;
  AppendNumber(value, text, std::chars_format::scientific);
  const std::size_t exponent = text.find('e');
  out.append(text, 0, exponent).append(text.contains('.') ? "E" : ".0E");
  AppendNumber(std::stoi(text.substr(exponent + 1)), out);
}

void AppendNested(const ColumnView& column, std::int64_t row, std::string& out) {
  const auto& children = column.children();
  out += column.id() == Type::LIST ? '[' : '{';
  if (column.id() == Type::STRUCT) {
    for (int i = 0; i < std::ssize(children); ++i) {
      if (i > 0) out += ',';
      AppendJsonString(column.type().field(i)->name(), out);
      AppendJson(children[i], row, out += ':');
    }
  } else {
    const auto [begin, end] = column.Range(row);
    for (std::int32_t item = begin; item < end; ++item) {
      if (item > begin) out += ',';
      if (column.id() == Type::LIST) {
        AppendJson(children[0], item, out);
      } else {
        std::string key;
        AppendText(children[0].children()[0], item, key);
        AppendJsonString(key, out);
        AppendJson(children[0].children()[1], item, out += ':');
      }
    }
  }
  out += column.id() == Type::LIST ? ']' : '}';
}

bool IsJsonWithoutQuotes(const ColumnView& column, std::int64_t row) {
  const Type::type id = column.id();
  if (id == Type::FLOAT) return std::isfinite(column.Value<float>(row));
  if (id == Type::DOUBLE) return std::isfinite(column.Value<double>(row));
  return id == Type::BOOL || id == Type::INT32 || id == Type::INT64 || arrow::is_nested(id);
}

}  // namespace

void AppendText(const ColumnView& column, std::int64_t row, std::string& out) {
  switch (column.id()) {
    case Type::BOOL:
      out += column.Bool(row) ? "true" : "false";
      break;
    case Type::INT32:
    case Type::INT64:
      AppendNumber(column.Integer(row), out);
      break;
    case Type::FLOAT:
      AppendFloat(column.Value<float>(row), out);
      break;
    case Type::DOUBLE:
      AppendFloat(column.Value<double>(row), out);
      break;
    case Type::DECIMAL128:
      AppendDecimal(column.Value<arrow::Decimal128>(row), ScaleOf(column), out);
      break;
    case Type::DATE32:
      AppendDate(column.Integer(row), out);
      break;
    case Type::TIME32:
    case Type::TIME64:
      AppendTime(column.Integer(row) * (column.id() == Type::TIME32 ? 1000 : 1), out);
      break;
    case Type::TIMESTAMP:
      AppendTimestamp(column.Integer(row), static_cast<const arrow::TimestampType&>(column.type()),
                      out);
      break;
    case Type::STRING:
      out += column.Bytes(row);
      break;
    case Type::BINARY:
    case Type::FIXED_SIZE_BINARY:
      out += arrow::util::base64_encode(column.Bytes(row));
      break;
    default:
      AppendNested(column, row, out);
  }
}

void AppendJavaText(const ColumnView& column, std::int64_t row, std::string& out) {
  switch (column.id()) {
    case Type::FLOAT:
      AppendJavaFloat(column.Value<float>(row), out);
      break;
    case Type::DOUBLE:
      AppendJavaFloat(column.Value<double>(row), out);
      break;
    case Type::DECIMAL128:
      out += column.Value<arrow::Decimal128>(row).ToString(ScaleOf(column));
      break;
    case Type::TIME32:
    case Type::TIME64:
    case Type::TIMESTAMP:
      AppendNumber(column.Integer(row), out);
      break;
    case Type::BINARY:
    case Type::FIXED_SIZE_BINARY:
      for (const unsigned char byte : column.Bytes(row)) out += std::format("{:02x}", byte);
      break;
    default:
      AppendText(column, row, out);
  }
}

void AppendJson(const ColumnView& column, std::int64_t row, std::string& out) {
  if (column.IsNull(row)) {
    out += "null";
  } else if (column.id() == Type::STRING) {
    AppendJsonString(column.Bytes(row), out);
  } else if (IsJsonWithoutQuotes(column, row)) {
    AppendText(column, row, out);
  } else {
    AppendText(column, row, out += '"');
    out += '"';
  }
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte >= 0x20 && byte != '"' && byte != '\\') continue;
    out.append(text, copied, i - copied) += '\\';
    copied = i + 1;
    if (byte == '\n' || byte == '\t') {
      out += byte == '\n' ? 'n' : 't';
    } else if (byte < 0x20) {
      out += std::format("u{:04x}", byte);
    } else {
      out += text[i];
    }
  }
  out.append(text, copied) += '"';
}

std::string TypeName(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::INT32:
      return "int";
    case Type::INT64:
      return "long";
    case Type::BOOL:
      return "boolean";
    case Type::DATE32:
      return "date";
    case Type::DECIMAL128:
      return "decimal" + type.ToString().substr(type.name().size());
    case Type::LIST:
      return "list<" + TypeName(*type.field(0)->type()) + ">";
    case Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return "map<" + TypeName(*map.key_type()) + ", " + TypeName(*map.item_type()) + ">";
    }
    case Type::STRUCT: {
      std::vector<std::string> fields;
      for (const auto& field : type.fields()) {
        fields.push_back(Printable(field->name()) + ": " + TypeName(*field->type()));
      }
      return "struct<" + Join(fields, ", ") + ">";
    }
    default:
      return type.ToString();
  }
}

}  // namespace parka
