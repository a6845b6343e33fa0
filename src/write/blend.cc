#include "write/blend.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "schema/column_builder.h"
#include "schema/conform.h"
#include "schema/table_schema.h"
#include "slice/meta_columns.h"
#include "write/staging.h"

namespace parka {
namespace {

struct Pair {
  std::uint32_t id;
  RowRef older;
  RowRef newer;
};

class Blender {
 public:
  Blender(const WriteContext& context, const Incoming& incoming)
      : context_(context),
        columns_(incoming.rows()[0]->schema()),
        pool_(incoming.rows()),
        versions_(incoming.versions()) {}

  std::uint32_t Add(const BatchPtr& rows) {
    pool_.push_back(rows);
    versions_.push_back(VersionsOf(context_.rule, FirstAsKeys(*rows), *rows));
    return static_cast<std::uint32_t>(pool_.size() - 1);
  }

  const SchemaPtr& columns() const { return columns_; }
  Version At(RowRef ref) const { return versions_[ref.batch][ref.row]; }

  // No key may occur twice.
  void Merge(std::span<const Pair> pairs, std::vector<RowRef>& outcomes) {
    constexpr std::size_t kBatchRows = 16 << 10;
    std::vector<Pair> both_rows;
    for (const Pair& pair : pairs) {
      outcomes[pair.id] = Replaces(At(pair.newer), At(pair.older)) ? pair.newer : pair.older;
      if (!At(pair.older).is_delete && !At(pair.newer).is_delete) both_rows.push_back(pair);
    }
    for (const std::span<const Pair> some : both_rows | std::views::chunk(kBatchRows)) {
      RowRef next{Add(context_.settings.merge ? CallFunction(some) : FillColumns(some)), 0};
      for (const Pair& pair : some) outcomes[pair.id] = {next.batch, next.row++};
    }
  }

  std::vector<BatchPtr> Collect(std::span<const RowRef> rows) const {
    RowRuns picks;
    for (const RowRef ref : rows) picks.Add(ref);
    return Drain(GatherStream(columns_, pool_, picks));
  }

 private:
  BatchPtr Side(std::span<const Pair> pairs, RowRef Pair::* side) const {
    RowRuns picks;
    for (const Pair& pair : pairs) picks.Add(pair.*side);
    return Gather(columns_, pool_, picks);
  }

  BatchPtr FillColumns(std::span<const Pair> pairs) const {
    const std::array sides = {Side(pairs, &Pair::older), Side(pairs, &Pair::newer)};
    const std::array views = {ViewColumns(*sides[0]), ViewColumns(*sides[1])};
    ColumnBuilder rows = RowBuilder(*columns_);
    for (std::int64_t row = 0; row < std::ssize(pairs); ++row) {
      const int winner = Replaces(At(pairs[row].newer), At(pairs[row].older)) ? 1 : 0;
      for (int column = 0; column < columns_->num_fields(); ++column) {
        const bool is_open = context_.rule.LeavesOpen(views[winner][column], row, context_.schema(),
                                                      columns_->field(column)->name());
        rows.children()[column].AppendRows(views[is_open ? 1 - winner : winner][column], row, 1);
      }
      rows.CloseStruct();
    }
    return FinishRows(rows);
  }

  BatchPtr CallFunction(std::span<const Pair> pairs) const {
    const SchemaPtr& user = context_.schema().user;
    const BatchPtr newer = Side(pairs, &Pair::newer);
    const BatchPtr merged =
        context_.settings.merge(Conform(*Side(pairs, &Pair::older), user, Origin::kStored),
                                Conform(*newer, user, Origin::kStored));
    return Decoding("the merge function's result", ErrorKind::kBadInput, [&] {
      if (!merged || merged->num_rows() != newer->num_rows())
        Fail(ErrorKind::kBadInput, "it does not have one row for each of the {} pairs",
             newer->num_rows());
      Check(merged->ValidateFull());
      const KeysPtr keys =
          RecordKeys(context_.scheme.keys, *Conform(*merged, user, Origin::kInput));
      if (!keys->Equals(newer->column(0))) Fail(ErrorKind::kBadInput, "a row's key has changed");
      const BatchPtr rows =
          Conform(*Check(merged->AddColumn(0, kRecordKeyColumn, keys)), columns_, Origin::kInput);
      RequireOrdering(context_.rule, *rows);
      const auto partitions = [&](const BatchPtr& of) {
        return PathColumn(PartitionsOf(context_.scheme.keys, *of));
      };
      if (!context_.scheme.is_global && !partitions(rows)->Equals(partitions(newer)))
        Fail(ErrorKind::kBadInput, "a row's partition has changed");
      return rows;
    });
  }

  const WriteContext& context_;
  SchemaPtr columns_;
  std::vector<BatchPtr> pool_;
  std::vector<Versions> versions_;
};

}  // namespace

std::vector<BatchPtr> BlendRows(const WriteContext& context, const Incoming& incoming,
                                std::span<const BatchPtr> stored) {
  const Fold& fold = incoming.fold();
  Blender blender(context, incoming);

  // A round has the next row of each key that has one.
  std::vector<RowRef> outcomes(fold.size());
  std::vector<std::uint32_t> seen(fold.size());
  std::vector<std::vector<Pair>> rounds;
  for (std::uint32_t batch = 0; batch < incoming.rows().size(); ++batch) {
    for (const KeyIndex::Hit hit : fold.index().Find(*incoming.versions()[batch].keys)) {
      const std::uint32_t earlier = seen[hit.id]++;
      rounds.resize(std::max<std::size_t>(rounds.size(), earlier));
      (earlier == 0 ? outcomes[hit.id] : rounds[earlier - 1].emplace_back(hit.id).newer) = {
          batch, hit.row};
    }
  }
  for (std::vector<Pair>& round : rounds) {
    for (Pair& pair : round) pair.older = outcomes[pair.id];
    blender.Merge(round, outcomes);
  }

  std::vector<Pair> with_stored;
  for (const BatchPtr& rows : stored) {
    const std::uint32_t batch = blender.Add(Conform(*rows, blender.columns(), Origin::kStored));
    for (const KeyIndex::Hit hit : fold.index().Find(*FirstAsKeys(*rows))) {
      const bool is_first = std::exchange(seen[hit.id], 0) > 0;
      if (is_first && !fold.WasCleared(hit.id) && !blender.At(outcomes[hit.id]).is_delete)
        with_stored.push_back({hit.id, {batch, hit.row}, outcomes[hit.id]});
    }
  }
  blender.Merge(with_stored, outcomes);

  std::vector<BatchPtr> blended = blender.Collect(outcomes);
  for (BatchPtr& rows : blended) {
    if (const int last = rows->num_columns() - 1; rows->column_name(last) == kPartitionColumn) {
      rows = Check(rows->SetColumn(last, rows->schema()->field(last),
                                   PathColumn(PartitionsOf(context.scheme.keys, *rows))));
    }
  }
  return blended;
}

}  // namespace parka
