#include "input/int96_check.h"

#include <cstring>
#include <format>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "base/fail.h"
#include "base/text.h"
#include "schema/column_builder.h"

namespace parka {
namespace {

constexpr std::int64_t kValuesAtOnce = 4096;

// Spark lets its sums wrap around for years beyond about 287,000, and writes a negative day and
// time. The same wrapping gives the value back.
std::int64_t Micros(const parquet::Int96& value, std::int64_t nanos) {
  const std::int64_t days =
      std::int64_t{static_cast<std::int32_t>(value.value[2])} - parquet::kJulianToUnixEpochDays;
  return static_cast<std::int64_t>(
      (static_cast<std::uint64_t>(days) * parquet::kMicrosecondsPerDay) +
      static_cast<std::uint64_t>(nanos / 1000));
}

}  // namespace

Int96Check::Int96Check(parquet::RowGroupReader& group, int leaf, std::string column)
    : column_(std::move(column)) {
  const auto untyped = group.Column(leaf);
  auto& reader = static_cast<parquet::Int96Reader&>(*untyped);
  const parquet::ColumnDescriptor& about = *reader.descr();
  const bool is_nested = about.max_repetition_level() > 0 || about.path()->ToDotVector().size() > 1;
  std::vector<std::int16_t> definitions(kValuesAtOnce);
  std::vector<std::int16_t> repetitions(kValuesAtOnce);
  std::vector<parquet::Int96> values(kValuesAtOnce);
  std::int64_t present = 0;
  while (const std::int64_t count = reader.ReadBatch(kValuesAtOnce, definitions.data(),
                                                     repetitions.data(), values.data(), &present)) {
    for (std::int64_t i = 0, next = 0; i < count; ++i) {
      if (repetitions[i] == 0 || is_lossy_.empty()) is_lossy_.push_back(false);
      if (definitions[i] < about.max_definition_level()) continue;
      const parquet::Int96& value = values[next++];
      std::int64_t nanos = 0;
      std::memcpy(&nanos, &value, sizeof nanos);
      const bool is_misread = Micros(value, nanos) != parquet::Int96GetMicroSeconds(value);
      if (nanos % 1000 != 0 || (is_misread && is_nested)) {
        is_lossy_.back() = true;
      } else if (is_misread) {
        corrections_[std::ssize(is_lossy_) - 1] = Micros(value, nanos);
      }
    }
  }
}

BatchPtr Int96Check::Apply(const BatchPtr& batch, std::int64_t first_row,
                           std::map<std::int64_t, std::string>& bad) const {
  for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
    if (!is_lossy_.at(first_row + row)) continue;
    bad.try_emplace(row, std::format("column {}: the timestamp does not fit in whole microseconds",
                                     Quote(column_)));
  }
  if (corrections_.empty()) return batch;
  const int index = batch->schema()->GetFieldIndex(column_);
  const ColumnView values(*batch->column(index));
  ColumnBuilder corrected(batch->column(index)->type());
  for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
    const auto found = corrections_.find(first_row + row);
    found == corrections_.end() ? corrected.AppendRows(values, row, 1)
                                : corrected.AppendValue(found->second);
  }
  return Check(batch->SetColumn(index, batch->schema()->field(index), corrected.Finish()));
}

}  // namespace parka
