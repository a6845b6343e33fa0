#include "spill/shuffle.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "schema/column_view.h"

namespace parka {

std::vector<Stretch> GroupRows(BatchPtr& rows, std::span<const std::uint32_t> pile_of_row) {
  if (pile_of_row.empty()) return {};
  std::vector<std::int32_t> next_place(std::ranges::max(pile_of_row) + 1);
  for (const std::uint32_t pile : pile_of_row) ++next_place[pile];
  std::vector<Stretch> stretches;
  std::int32_t place = 0;
  for (std::size_t pile = 0; pile < next_place.size(); ++pile) {
    if (next_place[pile] > 0) stretches.push_back({pile, next_place[pile]});
    place += std::exchange(next_place[pile], place);
  }
  if (stretches.size() == 1) return stretches;

  std::vector<std::int32_t> order(pile_of_row.size());
  for (std::int32_t row = 0; row < std::ssize(order); ++row)
    order[next_place[pile_of_row[row]]++] = row;
  rows = TakeRows(*rows, order);
  return stretches;
}

void Shuffle::Add(const BatchPtr& rows, std::span<const Stretch> stretches) {
  std::shared_ptr<const KeptBatch> kept = collected_.empty() ? scratch_.TryHold(rows) : nullptr;
  const bool is_held = kept != nullptr;
  if (!is_held) {
    kept = std::make_shared<const KeptBatch>(rows->num_rows(), BytesOf(*rows), rows->schema(),
                                             [rows] { return rows; });
    collected_bytes_ += kept->bytes;
  }
  std::int64_t begin = 0;
  for (const Stretch& stretch : stretches) {
    piles_.resize(std::max(piles_.size(), stretch.pile + 1));
    (is_held ? piles_[stretch.pile] : collected_[stretch.pile]).Add(kept, begin, stretch.rows);
    begin += stretch.rows;
  }
  if (collected_bytes_ >= scratch_.work_bytes() / 2) Flush();
}

std::vector<Pile> Shuffle::Finish() {
  Flush();
  return std::move(piles_);
}

void Shuffle::Flush() {
  for (const auto& [pile, rows] : collected_) {
    const BatchStream batches = rows.Read();
    while (const BatchPtr batch = batches()) piles_[pile].Add(scratch_, batch);
  }
  collected_.clear();
  collected_bytes_ = 0;
}

// Not the hash of KeyIndex, in which a shard's keys would otherwise crowd together.
std::vector<std::uint32_t> ShardsOfKeys(const arrow::Array& keys, std::int64_t shards) {
  const ColumnView view(keys);
  std::vector<std::uint32_t> shard_of_row(keys.length());
  for (std::int64_t row = 0; row < keys.length(); ++row) {
    shard_of_row[row] = std::hash<std::string_view>()(view.Bytes(row)) % shards;
  }
  return shard_of_row;
}

std::vector<Pile> ShardByKey(const Scratch& scratch, const Pile& rows) {
  const std::int64_t shards = std::min(rows.rows(), 1 + (rows.WorkBytes() / scratch.work_bytes()));
  if (shards <= 1) return {rows};
  Shuffle shuffle(scratch);
  const BatchStream batches = rows.Read();
  while (BatchPtr batch = batches()) {
    const std::vector<Stretch> stretches =
        GroupRows(batch, ShardsOfKeys(*batch->column(0), shards));
    shuffle.Add(batch, stretches);
  }
  std::vector<Pile> piles = shuffle.Finish();
  std::erase_if(piles, [](const Pile& pile) { return pile.empty(); });
  return piles;
}

}  // namespace parka
