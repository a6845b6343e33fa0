#include "write/distinct_keys.h"

#include <bit>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "codec/flat_values.h"
#include "schema/column_builder.h"

namespace parka {
namespace {

// The low bits of a hash choose its part. 0 marks a free slot, and is no hash.
bool IsPartDistinct(const Pile& hashes, std::uint64_t parts, std::uint64_t part) {
  constexpr std::size_t kAhead = 16;
  std::vector<std::uint64_t> slots(std::bit_ceil((3 * hashes.rows() / 2 / parts) + kAhead));
  const std::size_t mask = slots.size() - 1;
  const auto home = [&](std::uint64_t hash) { return (hash >> 32) & mask; };
  std::size_t free = mask;
  for (const BatchStream batches = hashes.Read(); const BatchPtr batch = batches();) {
    const std::span values(batch->column_data(0)->GetValues<std::uint64_t>(1), batch->num_rows());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i + kAhead < values.size()) __builtin_prefetch(&slots[home(values[i + kAhead])]);
      if (((values[i] >> 1) & (parts - 1)) != part) continue;
      std::size_t slot = home(values[i]);
      while (slots[slot] != 0 && slots[slot] != values[i]) slot = (slot + 1) & mask;
      if (slots[slot] != 0 || free-- == 0) return false;
      slots[slot] = values[i];
    }
  }
  return true;
}

}  // namespace

BatchPtr HashKeys(const arrow::Array& keys) {
  static const SchemaPtr kColumns = arrow::schema({arrow::field("hash", arrow::int64())});
  const FlatValues<std::string_view> values(keys);
  const std::int64_t rows = keys.length();
  ByteSink hashes;
  hashes.Reserve(rows * sizeof(std::uint64_t));
  for (std::int64_t row = 0; row < rows; ++row)
    hashes.AppendValue(XXH3_64bits(std::to_address(values[row].begin()), values[row].size()) | 1U);
  return arrow::RecordBatch::Make(kColumns, rows,
                                  {std::make_shared<arrow::Int64Array>(rows, hashes.Finish())});
}

bool AreDistinct(const Scratch& scratch, const Pile& hashes) {
  const std::uint64_t parts =
      std::bit_ceil<std::uint64_t>(1 + (3 * hashes.bytes() / scratch.work_bytes()));
  for (std::uint64_t part = 0; part < parts; ++part) {
    if (!IsPartDistinct(hashes, parts, part)) return false;
  }
  return true;
}

}  // namespace parka
