#include "write/routing.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "base/text.h"
#include "metadata/record_index.h"
#include "schema/column_builder.h"
#include "schema/column_view.h"
#include "slice/fetch.h"
#include "slice/meta_columns.h"
#include "spill/shuffle.h"
#include "write/blend.h"
#include "write/distinct_keys.h"
#include "write/key_collisions.h"

namespace parka {
namespace {

bool IsInsert(Operation operation) {
  return operation == Operation::kInsert || operation == Operation::kBulkInsert;
}

bool LooksUpKeys(const WriteContext& context, Operation operation) {
  return !IsInsert(operation) || context.settings.duplicates != Duplicates::kKeep;
}

// The input's rows of one key.
bool Combines(const WriteContext& context, Operation operation) {
  return !context.scheme.keys.key_fields.empty() &&
         (LooksUpKeys(context, operation) || context.settings.combines_inserts);
}

bool HasLiveRows(const std::vector<KeyMatch>& matches) {
  return std::ranges::any_of(matches, &KeyMatch::live_rows);
}

void AddPositions(const Scratch& scratch, const std::vector<std::int64_t>& positions,
                  GroupChanges& group) {
  if (positions.empty()) return;
  const auto count = std::ssize(positions);
  group.positions.Add(
      scratch,
      arrow::RecordBatch::Make(
          arrow::schema({arrow::field("position", arrow::int64())}), count,
          {std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(positions))}));
}

class Router {
 public:
  Router(const WriteContext& context, Operation operation, Share& share)
      : context_(context),
        operation_(operation),
        share_(share),
        is_insert_(IsInsert(operation)),
        looks_up_keys_(LooksUpKeys(context, operation)),
        combines_(Combines(context, operation)),
        moved_(context.scratch) {}

  void Route(bool has_deletes) {
    const bool is_load = !has_deletes && IsLoadOfDistinctKeys();
    if (is_load || !NeedsRouting(context_, operation_, has_deletes, share_)) {
      share_.missed_a_key = is_load;
      share_.new_rows[*share_.destination.partition] = share_.rows;
      share_.counts.inserted = share_.rows.rows();
      return;
    }
    const bool has_keys = !context_.scheme.keys.key_fields.empty();
    for (Pile& shard : has_keys ? ShardByKey(context_.scratch, share_.rows)
                                : share_.rows.SplitToFit(context_.scratch))
      RouteShard(std::exchange(shard, {}));
    std::vector<Pile> piles = moved_.Finish();
    for (const auto& [partition, number] : numbers_)
      share_.new_rows[partition] = std::move(piles[number]);
  }

 private:
  bool Blends() const {
    return operation_ != Operation::kDelete &&
           (context_.settings.merge || context_.rule.fill != Fill::kNothing);
  }

  bool IsLoadOfDistinctKeys() const {
    return share_.groups.empty() && combines_ && !Blends() && !share_.key_hashes.empty() &&
           AreDistinct(context_.scratch, share_.key_hashes);
  }

  void RouteShard(const Pile& shard) {
    const Incoming incoming(context_.rule, Drain(shard.Read()), operation_ == Operation::kDelete);
    const Matches matches = share_.found ? share_.found(incoming)
                                         : SearchGroups(context_, operation_, share_, incoming);
    if (!combines_) {
      Apply(incoming, SettleInserts(incoming.versions(), incoming.fold(), matches), &shard);
      return;
    }
    RefuseKeyCollisions(context_, incoming, SlicesWithLiveRows(matches));
    if (context_.settings.duplicates == Duplicates::kFail && is_insert_)
      RefuseLiveKeys(incoming, matches);

    if (!Blends()) {
      Settle(incoming, matches, incoming, &shard);
      return;
    }
    const Incoming blended(context_.rule,
                           BlendRows(context_, incoming,
                                     operation_ == Operation::kUpsert ? Fetch(incoming, matches)
                                                                      : std::vector<BatchPtr>()));
    Settle(blended, SearchGroups(context_, operation_, share_, blended), incoming, nullptr);
  }

  std::vector<const FileSlice*> SlicesWithLiveRows(const Matches& matches) const {
    std::vector<const FileSlice*> slices;
    for (std::size_t i = 0; i < matches.size(); ++i) {
      if (HasLiveRows(matches[i])) slices.push_back(&share_.groups[i]->slice);
    }
    return slices;
  }

  std::vector<BatchPtr> Fetch(const Incoming& incoming, const Matches& matches) const {
    std::vector<BatchPtr> rows;
    for (const FileSlice* slice : SlicesWithLiveRows(matches)) {
      rows.append_range(FetchRows(*context_.snapshot, context_.rule, *slice,
                                  incoming.fold().index(), KeyedSchema(context_.schema())));
    }
    return rows;
  }

  static void RefuseLiveKeys(const Incoming& incoming, const Matches& matches) {
    for (const KeyMatch& match : matches | std::views::join) {
      if (match.live_rows > 0)
        Fail(ErrorKind::kBadInput, "the table already has the key {}",
             Quote(incoming.fold().index().keys()[match.id]));
    }
  }

  // The keys of `original` have the same ids.
  void Settle(const Incoming& incoming, const Matches& matches, const Incoming& original,
              const Pile* shard) {
    const Fold& fold = incoming.fold();
    const bool is_overwrite =
        operation_ == Operation::kOverwrite || operation_ == Operation::kOverwriteAll;
    SettleRules rules{
        .spares_live_keys = is_insert_ && looks_up_keys_,
        .judges_slices_apart = operation_ == Operation::kDelete && !share_.destination.partition};
    rules.always_wins = [&](std::uint32_t id) {
      return is_overwrite || context_.settings.erases || original.fold().WasCleared(id) ||
             (context_.settings.merge && !fold.WinningVersion(id).is_delete);
    };
    std::vector<ColumnView> paths;
    if (!share_.destination.partition && operation_ != Operation::kDelete &&
        (context_.scheme.moves_keys || is_overwrite)) {
      for (const BatchPtr& rows : incoming.rows())
        paths.emplace_back(*rows->column(rows->num_columns() - 1));
      rules.belongs = [&](std::size_t slice, std::uint32_t id) {
        return paths[fold.Winner(id).batch].Bytes(fold.Winner(id).row) ==
               share_.groups[slice]->slice.group.partition;
      };
    }
    Apply(incoming, SettleKeys(fold, matches, rules), shard);
  }

  // `shard`, if given, has the same rows as `incoming`.
  void Apply(const Incoming& incoming, const Verdict& verdict, const Pile* shard) {
    const SchemaPtr columns = incoming.rows()[0]->schema();
    for (std::size_t i = 0; i < verdict.slices.size(); ++i) {
      const Verdict::ForSlice& changes = verdict.slices[i];
      GroupChanges& group = *share_.groups[i];
      group.rows.Add(context_.scratch, columns, incoming.rows(), changes.rows);
      AddDeletes(context_.scratch, incoming.versions(), changes.deletes, group);
      if (context_.table().config.type == TableType::kMergeOnRead)
        AddPositions(context_.scratch, changes.positions, group);
      group.inserts += changes.inserts;
      group.needs_rewrite = group.needs_rewrite || changes.needs_rewrite;
      group.was_matched = group.was_matched || changes.was_matched;
    }
    share_.counts += verdict.counts;
    share_.missed_a_key = share_.missed_a_key || (verdict.missed_a_key && looks_up_keys_);

    if (!share_.destination.partition) {
      const BatchStream batches = GatherStream(columns, incoming.rows(), verdict.new_rows);
      while (const BatchPtr batch = batches()) AddToOwnPartitions(batch);
    } else if (Pile& new_rows = share_.new_rows[*share_.destination.partition];
               shard != nullptr && verdict.new_rows.rows() == shard->rows()) {
      new_rows.Add(*shard);
    } else {
      new_rows.Add(context_.scratch, columns, incoming.rows(), verdict.new_rows);
    }
  }

  void AddToOwnPartitions(BatchPtr rows) {
    const ColumnView paths(*rows->column(rows->num_columns() - 1));
    std::vector<std::uint32_t> pile_of_row;
    for (std::int64_t row = 0; row < rows->num_rows(); ++row)
      pile_of_row.push_back(
          numbers_.try_emplace(std::string(paths.Bytes(row)), numbers_.size()).first->second);
    const std::vector<Stretch> stretches = GroupRows(rows, pile_of_row);
    moved_.Add(rows, stretches);
  }

  const WriteContext& context_;
  Operation operation_;
  Share& share_;
  bool is_insert_;
  bool looks_up_keys_;
  bool combines_;

  // The new rows of a share that spans partitions.
  Shuffle moved_;
  std::map<std::string, std::uint32_t> numbers_;
};

}  // namespace

void RouteRows(const WriteContext& context, Operation operation, bool has_deletes, Share& share) {
  Router(context, operation, share).Route(has_deletes);
}

bool NeedsRouting(const WriteContext& context, Operation operation, bool has_deletes,
                  const Share& share) {
  const bool has_logs = std::ranges::any_of(
      share.groups, [](const GroupChanges* group) { return !group->slice.logs.empty(); });
  return Combines(context, operation) || has_deletes ||
         (has_logs && !context.scheme.keys.key_fields.empty());
}

Matches SearchGroups(const WriteContext& context, Operation operation, const Share& share,
                     const Incoming& incoming) {
  const bool looks_up_keys = LooksUpKeys(context, operation);
  const bool is_worth_asking = context.scheme.uses_record_index && looks_up_keys &&
                               !context.settings.erases && share.groups.size() > 1;
  const std::optional<FoundKeys> indexed =
      is_worth_asking ? LookUpKeys(*context.snapshot, incoming.fold().index().keys())
                      : std::nullopt;
  std::int64_t largest = 0;
  for (const GroupChanges* group : share.groups) largest = std::max(largest, group->slice.Bytes());
  Matches matches(share.groups.size());
  ParallelFor(context.table().io(largest), matches.size(), [&](std::size_t i) {
    const FileSlice& slice = share.groups[i]->slice;
    Search search = looks_up_keys ? Search::kAllKeys : Search::kDeletedKeys;
    if (indexed && !indexed->groups.contains(slice.group)) {
      // The record index forgets a key that a log deletes, and Java's other indexes do not.
      if (indexed->has_all || !share.named_partitions->contains(slice.group.partition)) return;
      search = Search::kLoggedKeys;
    }
    matches[i] = LocateKeys(*context.snapshot, context.rule, slice, incoming.fold(), search,
                            /*may_move=*/!share.destination.partition);
  });
  return matches;
}

void AddDeletes(const Scratch& scratch, std::span<const Versions> versions,
                std::span<const Verdict::Delete> deletes, GroupChanges& group) {
  if (deletes.empty()) return;
  ColumnBuilder rows = RowBuilder(arrow::Schema(
      {arrow::field(kRecordKeyColumn, arrow::utf8()), arrow::field("ordering", arrow::int64())}));
  for (const Verdict::Delete& removal : deletes) {
    rows.children()[0].AppendBytes(versions[removal.key.batch].keys->GetView(removal.key.row));
    removal.stored_ordering ? rows.children()[1].AppendValue(*removal.stored_ordering)
                            : rows.children()[1].AppendNull();
    rows.CloseStruct();
    group.has_blind_deletes = group.has_blind_deletes || !removal.stored_ordering;
  }
  group.deletes.Add(scratch, FinishRows(rows));
}

}  // namespace parka
