#include "write/plan_rows.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <ranges>
#include <utility>

#include "base/parallel.h"
#include "metadata/files_index.h"
#include "table/listing.h"
#include "write/file_sizing.h"
#include "write/workers.h"

namespace parka {
namespace {

const char* OperationName(Operation operation) {
  constexpr std::array kNames = {
      "UPSERT", "INSERT", "BULK_INSERT", "INSERT_OVERWRITE", "INSERT_OVERWRITE_TABLE", "DELETE"};
  return kNames[std::to_underlying(operation)];
}

class Planner {
 public:
  Planner(const WriteContext& context, Operation operation, const StagedRows& staged)
      : context_(context),
        operation_(operation),
        staged_(staged),
        builder_(context, OperationName(operation)),
        is_insert_(operation == Operation::kInsert || operation == Operation::kBulkInsert) {}

  WritePlan Plan() {
    ListGroups();
    std::vector<Share> shares = MakeShares();
    context_.workers().Route(context_, operation_, staged_.has_deletes, shares);
    PlaceAllNewRows(shares);
    for (auto& [partition, groups] : groups_) {
      for (GroupChanges& group : groups) builder_.Add(std::move(group), !is_insert_);
    }

    WritePlan& plan = builder_.plan();
    RowCounts routed;
    for (const Share& share : shares) routed += share.counts;
    routed.skipped =
        std::max<std::int64_t>(0, staged_.rows - routed.inserted - routed.updated - routed.deleted);
    plan.counts += routed;
    if (!context_.settings.is_non_blocking) WatchMissedKeys(shares, plan.footprint);
    return std::move(plan);
  }

 private:
  const Runtime& runtime() const { return context_.runtime(); }

  void ListGroups() {
    const Snapshot& snapshot = *context_.snapshot;
    std::vector<FileSlice> slices;
    if (staged_.piles.contains({}) || operation_ == Operation::kOverwriteAll) {
      slices = SlicesIn(snapshot);
    } else {
      slices = SlicesIn(snapshot, staged_.partitions);
    }
    if (operation_ == Operation::kOverwrite || operation_ == Operation::kOverwriteAll) {
      const auto replaced = std::ranges::stable_partition(slices, [&](const FileSlice& slice) {
        return operation_ == Operation::kOverwrite &&
               !staged_.partitions.contains(slice.group.partition);
      });
      builder_.Replace(replaced);
      builder_.plan().footprint.partitions = staged_.partitions;
      builder_.plan().footprint.is_whole_table = operation_ == Operation::kOverwriteAll;
      slices.erase(replaced.begin(), replaced.end());
    }
    for (FileSlice& slice : slices)
      groups_[slice.group.partition].emplace_back().slice = std::move(slice);
  }

  // No two have a group in common. Deletes that name no partition join every share, and have one
  // of their own for the other groups.
  std::vector<Share> MakeShares() {
    std::map<Destination, Share> shares;
    const auto anywhere = staged_.piles.find({});
    for (const auto& [destination, rows] : staged_.piles) {
      Share& share = shares[destination] = {destination, rows, {}, &staged_.partitions};
      if (staged_.key_hashes.contains(destination))
        share.key_hashes = staged_.key_hashes.at(destination);
      if (destination.partition && anywhere != staged_.piles.end())
        share.rows.Add(anywhere->second);
    }
    for (auto& [partition, groups] : groups_) {
      for (GroupChanges& group : groups) {
        auto share = shares.find({partition, context_.scheme.buckets
                                                 ? BucketOfFileId(group.slice.group.file_id)
                                                 : std::nullopt});
        if (share == shares.end()) share = shares.find({});
        if (share != shares.end()) share->second.groups.push_back(&group);
      }
    }
    return std::views::values(shares) | std::views::as_rvalue | std::ranges::to<std::vector>();
  }

  void PlaceAllNewRows(std::vector<Share>& shares) {
    std::vector<std::pair<Destination, Pile>> piles;
    Pile all;
    for (Share& share : shares) {
      for (auto& [partition, rows] : share.new_rows) {
        all.Add(rows);
        if (!rows.empty())
          piles.emplace_back(Destination{partition, share.destination.bucket}, std::move(rows));
      }
    }
    const double row_bytes = context_.workers().RowBytes(context_, std::exchange(all, {}));
    if (!context_.settings.sort_by.empty()) {
      ParallelFor(*runtime().executor, piles.size(),
                  [&](std::size_t i) { context_.workers().Sort(context_, piles[i].second); });
    }
    for (auto& [destination, rows] : piles) {
      destination.bucket ? PlaceInBucket(destination, rows)
                         : PlaceInPartition(*destination.partition, std::move(rows), row_bytes);
    }
  }

  // New keys go into base files, since Java's indexes do not look in logs.
  void PlaceInPartition(const std::string& partition, Pile rows, double row_bytes) {
    std::deque<GroupChanges>& groups = groups_[partition];
    std::vector<TopUpCandidate> candidates;
    for (std::size_t i = 0; i < groups.size() && operation_ != Operation::kBulkInsert; ++i) {
      if (!builder_.pending().Has(groups[i].slice.group))
        candidates.push_back({i, groups[i].slice.Bytes(), builder_.MustRewrite(groups[i])});
    }
    for (const Placement& placement :
         PlaceNewRows(std::move(rows), row_bytes, candidates,
                      std::max<std::size_t>(staged_.partitions.size(), 1), context_.settings)) {
      GroupChanges& group =
          placement.slice
              ? groups[*placement.slice]
              : groups.emplace_back(FileSlice{{partition, NewFileId(*runtime().random)}});
      group.rows.Add(placement.rows);
      group.inserts += placement.rows.rows();
      group.needs_rewrite = true;
    }
  }

  // The bucket index needs no look at a file, so new keys can go in a log. Those of an insert
  // cannot, since a log would merge them.
  void PlaceInBucket(const Destination& destination, const Pile& rows) {
    std::deque<GroupChanges>& groups = groups_[*destination.partition];
    const auto found = std::ranges::find(groups, destination.bucket, [](const GroupChanges& group) {
      return BucketOfFileId(group.slice.group.file_id);
    });
    const FileGroupId agreed{*destination.partition, BucketFileId(*destination.bucket, nullptr)};
    const bool uses_agreed = context_.settings.is_non_blocking && !builder_.plan().is_replace &&
                             !context_.snapshot->IsReplaced(agreed);
    GroupChanges& group =
        found != groups.end()
            ? *found
            : groups.emplace_back(FileSlice{
                  uses_agreed
                      ? agreed
                      : FileGroupId{agreed.partition,
                                    BucketFileId(*destination.bucket, runtime().random.get())}});
    group.rows.Add(rows);
    group.inserts += rows.rows();
    group.needs_rewrite =
        group.needs_rewrite || is_insert_ || (group.slice.empty() && !uses_agreed);
  }

  void WatchMissedKeys(const std::vector<Share>& shares, Footprint& footprint) const {
    std::map<std::optional<std::string>, Pile> missed;
    for (const Share& share : shares) {
      if (share.missed_a_key) missed[share.destination.partition].Add(share.rows);
    }
    footprint.may_hold_missed_key = [&context = context_, missed = std::move(missed)](
                                        const std::string& partition, const std::string& name) {
      return std::ranges::any_of(std::array<std::optional<std::string>, 2>{partition, std::nullopt},
                                 [&](const auto& where) {
                                   return missed.contains(where) &&
                                          context.workers().MayHoldAny(context, missed.at(where),
                                                                       partition, name);
                                 });
    };
  }

  const WriteContext& context_;
  Operation operation_;
  const StagedRows& staged_;
  PlanBuilder builder_;
  bool is_insert_;
  std::map<std::string, std::deque<GroupChanges>> groups_;  // By partition.
};

}  // namespace

WritePlan PlanRows(const WriteContext& context, Operation operation, const StagedRows& staged) {
  return Planner(context, operation, staged).Plan();
}

}  // namespace parka
