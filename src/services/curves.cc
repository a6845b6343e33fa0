#include "services/curves.h"

#include <algorithm>
#include <array>
#include <set>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "merge/ordering.h"
#include "schema/column_builder.h"
#include "schema/column_view.h"
#include "schema/table_schema.h"

namespace parka {
namespace {

constexpr int kBits = 16;
constexpr std::int64_t kSampleRows = 16 << 10;

ArrayPtr KeysOfColumn(const arrow::RecordBatch& rows, const std::string& column) {
  return SortKeys(std::array{FindColumn(rows, column)});
}

// For each column, distinct values in order.
std::vector<std::vector<std::string>> SampleValues(const std::vector<std::string>& columns,
                                                   const Pile& rows) {
  constexpr std::size_t kLongestValue = 64;
  std::vector<std::set<std::string>> samples(columns.size());
  std::int64_t number = 0;
  for (const BatchStream batches = rows.Read(); const BatchPtr batch = batches();) {
    std::vector<std::int32_t> picks;
    for (std::int32_t row = 0; row < batch->num_rows(); ++row) {
      // A regular stride could fall in step with the data.
      if ((++number * 0x9E37'79B9'7F4A'7C15ULL >> 20) % rows.rows() < kSampleRows)
        picks.push_back(row);
    }
    const BatchPtr picked = TakeRows(*batch, picks);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const ArrayPtr keys = KeysOfColumn(*picked, columns[i]);
      const ColumnView view(*keys);
      for (std::int64_t row = 0; row < keys->length(); ++row)
        samples[i].emplace(view.Bytes(row).substr(0, kLongestValue));
    }
  }
  std::vector<std::vector<std::string>> values;
  for (const std::set<std::string>& sample : samples) values.emplace_back(std::from_range, sample);
  return values;
}

void Interleave(std::span<const std::uint16_t> point, std::string& out) {
  out.assign(point.size() * kBits / 8, '\0');
  std::size_t place = 0;
  for (int bit = kBits - 1; bit >= 0; --bit) {
    for (const std::uint16_t coordinate : point) {
      out[place / 8] =
          static_cast<char>(out[place / 8] | (((coordinate >> bit) & 1) << (7 - (place % 8))));
      ++place;
    }
  }
}

}  // namespace

SortKeyOf LayoutKey(SortLayout layout, const std::vector<std::string>& columns, const Pile& rows) {
  if (layout == SortLayout::kLinear || columns.size() == 1)
    return [columns](const arrow::RecordBatch& batch) {
      return SortKeys(FindColumns(batch, columns));
    };
  return [layout, columns, samples = SampleValues(columns, rows)](const arrow::RecordBatch& batch) {
    std::vector<ArrayPtr> keys;
    std::vector<ColumnView> views;
    for (const std::string& column : columns)
      views.emplace_back(*keys.emplace_back(KeysOfColumn(batch, column)));
    ColumnBuilder places(arrow::binary());
    std::vector<std::uint16_t> point(columns.size());
    std::string place;
    for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
      for (std::size_t i = 0; i < point.size(); ++i) {
        const std::int64_t rank =
            std::ranges::upper_bound(samples[i], views[i].Bytes(row), std::less<>()) -
            samples[i].begin();
        point[i] = static_cast<std::uint16_t>((std::max<std::int64_t>(rank - 1, 0) << kBits) /
                                              std::max<std::int64_t>(std::ssize(samples[i]), 1));
      }
      if (layout == SortLayout::kHilbert) ToHilbert(point);
      Interleave(point, place);
      places.AppendBytes(place);
    }
    return places.Finish();
  };
}

// Skilling's method: undo the reflections and swaps of each level, and then decode the Gray code.
void ToHilbert(std::span<std::uint16_t> point) {
  for (unsigned level = 1U << (kBits - 1); level > 1; level >>= 1) {
    for (std::uint16_t& coordinate : point) {
      const bool reflects = (coordinate & level) != 0;
      const unsigned change = (reflects ? ~0U : point[0] ^ coordinate) & (level - 1);
      point[0] ^= change;
      if (!reflects) coordinate ^= change;
    }
  }
  for (std::size_t i = 1; i < point.size(); ++i) point[i] ^= point[i - 1];
  unsigned carry = 0;
  for (unsigned level = 1U << (kBits - 1); level > 1; level >>= 1)
    carry ^= (point.back() & level) != 0 ? level - 1 : 0;
  for (std::uint16_t& coordinate : point) coordinate ^= carry;
}

}  // namespace parka
