#include "slice/base_matches.h"

#include <algorithm>
#include <atomic>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "codec/key_prints.h"

namespace parka {
namespace {

using Match = BaseMatches::Match;

// The rows are matches or candidates, by position.
template <typename Rows, typename Row = Rows::value_type>
std::span<const Row> Within(const Rows& rows, const RowRange& group) {
  return {std::ranges::lower_bound(rows, group.begin, {}, &Row::position),
          std::ranges::lower_bound(rows, group.end, {}, &Row::position)};
}

template <typename Row>
std::vector<std::int64_t> PositionsOf(std::span<const Row> rows) {
  std::vector<std::int64_t> positions;
  positions.reserve(rows.size());
  for (const Row& row : rows) {
    if (positions.empty() || positions.back() != row.position) positions.push_back(row.position);
  }
  return positions;
}

class Matcher {
 public:
  Matcher(const Snapshot& snapshot, const MergeRule& rule, const BaseFile& file,
          const KeyIndex& index, const Outranks& outranks)
      : snapshot_(snapshot),
        config_(snapshot.table().config),
        rule_(rule),
        file_(file),
        index_(index),
        outranks_(outranks),
        key_columns_(KeepColumns(*snapshot.schema()->stored, KeyColumns(config_))) {}

  BaseMatches Search() const {
    if (!MayHoldAny(KeyFilter::RangeInFooter(file_.stored()))) return {};
    const auto candidates = Candidates();
    if (candidates) {
      return ByGroup([&](const RowRange& group) {
        return FindAmong(group, PositionsOf(Within(*candidates, group)));
      });
    }
    if (IsWorthFiltering(index_, file_.rows()) && !MayHoldAny(file_.key_filter())) return {};
    return ByGroup([&](const RowRange& group) { return FindIn(group); });
  }

  std::optional<BaseMatches> Confirm(std::span<const Match> claimed) const {
    const bool has_rivals =
        std::ranges::adjacent_find(claimed, {}, &Match::position) != claimed.end();
    if (has_rivals || claimed.front().position < 0 || claimed.back().position >= file_.rows())
      return std::nullopt;
    const auto candidates = Candidates();
    const auto is_candidate = [&](const Match& match) {
      return std::ranges::binary_search(*candidates, KeyCandidate{match.position, match.id});
    };
    if (candidates && !std::ranges::all_of(claimed, is_candidate)) return std::nullopt;
    std::atomic<bool> holds = true;
    BaseMatches all = ByGroup([&](const RowRange& group) {
      const std::span<const Match> own = Within(claimed, group);
      if (!candidates &&
          !std::ranges::equal(FindAmong(group, PositionsOf(own)), own, {}, &Match::id, &Match::id))
        holds = false;
      return std::vector(std::from_range, own);
    });
    return holds ? std::optional(std::move(all)) : std::nullopt;
  }

 private:
  bool MayHoldAny(const KeyFilter& filter) const {
    return Decoding(file_.path(), ErrorKind::kCorrupt,
                    [&] { return filter.MayHoldAny(index_.keys()); });
  }

  // With very many keys it is quicker to read the file's own.
  std::optional<std::vector<KeyCandidate>> Candidates() const {
    if (!config_.has_meta_values || index_.size() >= file_.rows() / 2) return std::nullopt;
    return Decoding(file_.path(), ErrorKind::kCorrupt,
                    [&] { return FindCandidates(file_.stored(), index_.keys()); });
  }

  BaseMatches ByGroup(const std::function<std::vector<Match>(const RowRange&)>& find) const {
    const std::vector<RowRange>& groups = file_.row_groups();
    std::vector<BaseMatches> parts(groups.size());
    ParallelFor(*snapshot_.table().runtime.executor, groups.size(), [&](std::size_t i) {
      parts[i].matches =
          Decoding(file_.path(), ErrorKind::kCorrupt, [&] { return find(groups[i]); });
      ReadVersions(groups[i], parts[i]);
    });
    BaseMatches all;
    for (const BaseMatches& part : parts) {
      all.matches.append_range(part.matches);
      all.orderings.append_range(part.orderings);
    }
    return all;
  }

  std::vector<Match> FindIn(const RowRange& group) const {
    std::vector<Match> matches;
    std::int64_t position = group.begin;
    for (const BatchPtr& batch : file_.Read(group, key_columns_)) {
      for (const KeyIndex::Hit hit : index_.Find(*KeysOf(config_, *batch)))
        matches.push_back({position + hit.row, hit.id});
      position += batch->num_rows();
    }
    return matches;
  }

  std::vector<Match> FindAmong(const RowRange& group, std::span<const std::int64_t> places) const {
    std::vector<Match> matches;
    if (places.empty()) return matches;
    const BatchPtr rows = file_.Pick(group.row_group, places, key_columns_);
    for (const KeyIndex::Hit hit : index_.Find(*KeysOf(config_, *rows)))
      matches.push_back({places[hit.row], hit.id});
    return matches;
  }

  // Empty unless statistics give it, for an integer that is never null.
  std::optional<Version> LargestIn(const RowRange& group) const {
    const auto field = outranks_ && rule_.ordering_fields.size() == 1
                           ? snapshot_.schema()->stored->GetFieldByName(rule_.ordering_fields[0])
                           : nullptr;
    if (!field || !IsStoredAsInteger(*field->type())) return std::nullopt;
    const std::optional<Zones> zone = file_.ZonesOf(group.row_group, *field, Grain::kRowGroup);
    if (!zone || zone->may_have_null[0] || zone->max->IsNull(0)) return std::nullopt;
    return Version{{.present = true, .number = ColumnView(*zone->max).Integer(0)}};
  }

  // Most changes are newer than every stored row, and then cost no page of the ordering column.
  void ReadVersions(const RowRange& group, BaseMatches& found) const {
    if (found.matches.empty() || rule_.ordering_fields.empty()) return;
    const std::optional<Version> largest = LargestIn(group);
    std::vector<std::int64_t> positions;
    for (Match& match : found.matches) {
      if (largest && outranks_(match.id, *largest)) {
        match.version = *largest;
      } else {
        positions.push_back(match.position);
      }
    }
    if (positions.empty()) return;
    const BatchPtr rows =
        file_.Pick(group.row_group, positions,
                   KeepColumns(*snapshot_.schema()->stored, rule_.ordering_fields));
    const OrderingColumn& ordering =
        found.orderings.emplace_back(VersionsOf(rule_, nullptr, *rows).ordering);
    std::int64_t row = 0;
    for (Match& match : found.matches) {
      if (!match.version.ordering.present) match.version.ordering = ordering[row++];
    }
  }

  const Snapshot& snapshot_;
  const TableConfig& config_;
  const MergeRule& rule_;
  const BaseFile& file_;
  const KeyIndex& index_;
  const Outranks& outranks_;
  SchemaPtr key_columns_;
};

}  // namespace

BaseMatches MatchBaseFile(const Snapshot& snapshot, const MergeRule& rule, const BaseFile& file,
                          const KeyIndex& index, const Outranks& outranks,
                          std::span<const Match> claimed) {
  if (index.size() == 0) return {};
  const Matcher matcher(snapshot, rule, file, index, outranks);
  std::optional<BaseMatches> confirmed = claimed.empty() ? std::nullopt : matcher.Confirm(claimed);
  return confirmed ? *std::move(confirmed) : matcher.Search();
}

}  // namespace parka
