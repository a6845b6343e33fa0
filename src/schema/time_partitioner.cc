#include "schema/time_partitioner.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>

#include "base/fail.h"
#include "base/text.h"
#include "schema/value_text.h"

namespace parka {
namespace {

namespace chrono = std::chrono;

// About 30,000 years either way, which is as far as the calendar library goes.
constexpr std::int64_t kFurthestMs = 900'000'000'000'000;

std::string Option(const HudiOptions& options, std::string_view name) {
  for (const std::string_view prefix :
       {kTimeOptionPrefix, std::string_view("hoodie.deltastreamer.keygen.timebased.")}) {
    if (const auto found = options.find(std::string(prefix).append(name)); found != options.end())
      return found->second;
  }
  return "";
}

std::string Required(const HudiOptions& options, std::string_view name) {
  std::string value = Option(options, name);
  if (value.empty())
    Fail(ErrorKind::kBadInput, "the timestamp key generator needs -c {}{}=...", kTimeOptionPrefix,
         name);
  return value;
}

std::optional<TimeZone> ZoneOf(const HudiOptions& options, std::string_view name) {
  std::string zone = Option(options, "timezone");
  if (zone.empty()) zone = Option(options, name);
  return zone.empty() ? std::nullopt : std::optional(TimeZone::Named(zone));
}

std::optional<chrono::nanoseconds> UnitOf(const HudiOptions& options) {
  const std::map<std::string, chrono::nanoseconds> units = {
      {"nanoseconds", chrono::nanoseconds(1)},
      {"microseconds", chrono::microseconds(1)},
      {"milliseconds", chrono::milliseconds(1)},
      {"seconds", chrono::seconds(1)},
      {"minutes", chrono::minutes(1)},
      {"hours", chrono::hours(1)},
      {"days", chrono::days(1)}};
  const std::string type = Required(options, "timestamp.type");
  if (type == "DATE_STRING" || type == "MIXED") return std::nullopt;
  if (type == "UNIX_TIMESTAMP") return chrono::seconds(1);
  if (type == "EPOCHMILLISECONDS") return chrono::milliseconds(1);
  if (type == "EPOCHMICROSECONDS") return chrono::microseconds(1);
  if (type != "SCALAR") {
    Fail(ErrorKind::kBadInput,
         "the timestamp type {} is not UNIX_TIMESTAMP, EPOCHMILLISECONDS, EPOCHMICROSECONDS, "
         "SCALAR, DATE_STRING or MIXED",
         Quote(type));
  }
  const std::string unit = Lower(Option(options, "timestamp.scalar.time.unit"));
  if (!unit.empty() && !units.contains(unit))
    Fail(ErrorKind::kBadInput, "{} is not a unit from nanoseconds to days", Quote(unit));
  return units.at(unit.empty() ? "seconds" : unit);
}

std::int64_t WholePart(const ColumnView& column, std::int64_t row) {
  const auto whole = [](double value) {
    return std::isnan(value) ? 0 : static_cast<std::int64_t>(std::clamp(value, -9e18, 9e18));
  };
  if (column.id() == arrow::Type::FLOAT) return whole(column.Value<float>(row));
  if (column.id() == arrow::Type::DOUBLE) return whole(column.Value<double>(row));
  if (column.id() == arrow::Type::DECIMAL128) {
    const int scale = static_cast<const arrow::DecimalType&>(column.type()).scale();
    return static_cast<std::int64_t>(
        column.Value<arrow::Decimal128>(row).ReduceScaleBy(scale, /*round=*/false).low_bits());
  }
  if (!arrow::is_integer(column.id()) && !arrow::is_temporal(column.id()))
    Fail(ErrorKind::kBadInput, "a {} is not a time", TypeName(column.type()));
  return column.Integer(row);
}

}  // namespace

TimePartitioner::TimePartitioner(const HudiOptions& options)
    : unit_(UnitOf(options)),
      output_(Required(options, "output.dateformat"), /*is_for_parsing=*/false),
      input_zone_(ZoneOf(options, "input.timezone")),
      output_zone_(ZoneOf(options, "output.timezone")) {
  if (unit_) return;
  // Java takes the separator for a regular expression, in which users escape a bar.
  const std::string separator = Option(options, "input.dateformat.list.delimiter.regex");
  if (separator.size() > (separator.starts_with('\\') ? 2 : 1))
    Fail(ErrorKind::kBadInput, "date formats can be separated by one character, not by {}",
         Quote(separator));
  for (const std::string& pattern :
       Split(Required(options, "input.dateformat"), separator.empty() ? ',' : separator.back())) {
    inputs_.emplace_back(Trim(pattern), /*is_for_parsing=*/true);
  }
}

std::string TimePartitioner::Name(const ColumnView& column, std::int64_t row,
                                  bool knows_timestamps) const {
  if (column.IsNull(row) && unit_) return NameOf(ToEpochMs(1));
  if (column.IsNull(row))
    return NameOfText(
        inputs_[0].Format(1, input_zone_.value_or(output_zone_.value_or(TimeZone()))));
  if (column.id() == arrow::Type::STRING) return NameOfText(column.Bytes(row));
  if (knows_timestamps && column.id() == arrow::Type::TIMESTAMP) {
    const auto& type = static_cast<const arrow::TimestampType&>(column.type());
    if (!type.timezone().empty())
      return NameOf(column.Integer(row) / (type.unit() == arrow::TimeUnit::MICRO ? 1000 : 1));
  }
  return NameOf(ToEpochMs(WholePart(column, row)));
}

std::int64_t TimePartitioner::ToEpochMs(std::int64_t number) const {
  if (!unit_)
    Fail(ErrorKind::kBadInput, "the value is no text, which {}timestamp.type says it is",
         kTimeOptionPrefix);
  constexpr chrono::milliseconds kOne(1);
  if (*unit_ < kOne) return number / (kOne / *unit_);
  const std::int64_t factor = *unit_ / kOne;
  return std::clamp(number, -2 * kFurthestMs / factor, 2 * kFurthestMs / factor) * factor;
}

std::string TimePartitioner::NameOfText(std::string_view text) const {
  for (const JodaPattern& pattern : inputs_) {
    const auto parsed = pattern.Parse(text);
    if (!parsed) continue;
    const TimeZone zone = parsed->zone.value_or(input_zone_.value_or(TimeZone()));
    if (const auto epoch_ms = zone.EpochMs(parsed->wall_clock_ms))
      return NameOf(*epoch_ms, input_zone_.value_or(zone));
  }
  Fail(ErrorKind::kBadInput, "{} is no time in the form that {}{} gives", Quote(text),
       kTimeOptionPrefix, unit_ ? "timestamp.type" : "input.dateformat");
}

std::string TimePartitioner::NameOf(std::int64_t epoch_ms, const TimeZone& fallback) const {
  if (epoch_ms < -kFurthestMs || epoch_ms > kFurthestMs) {
    Fail(ErrorKind::kBadInput,
         "the time is tens of thousands of years away; is {}timestamp.type right?",
         kTimeOptionPrefix);
  }
  return output_.Format(epoch_ms, output_zone_.value_or(fallback));
}

}  // namespace parka
