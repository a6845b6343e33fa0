#include "write/changes.h"

#include <set>

namespace parka {
namespace {

struct KeyState {
  bool is_live : 1 = false;
  bool lost : 1 = false;
  bool placed : 1 = false;
};

void Place(const Fold& incoming, const KeyMatch& match, GroupChanges& group) {
  group.rows.Add(incoming.Winner(match.id));
  group.inserts += match.live_rows > 0 ? 0 : 1;
  group.needs_rewrite = group.needs_rewrite || !match.can_be_logged;
}

void ApplyToLiveKey(const Fold& incoming, const KeyMatch& match, KeyState& state,
                    GroupChanges& group, RowCounts& counts) {
  const bool is_delete = incoming.WinningVersion(match.id).is_delete;
  if (!is_delete && !state.placed) {
    Place(incoming, match, group);
    state.placed = true;
    ++counts.updated;
    return;
  }
  // A plain insert may have left the key in several groups. All but one lose it, base file and all.
  group.deletes.push_back({incoming.Winner(match.id), match.stored_ordering});
  group.needs_rewrite = group.needs_rewrite || !match.can_be_logged || !is_delete;
  if (is_delete) counts.deleted += match.live_rows;
}

}  // namespace

PartitionChanges SettleKeys(const Fold& incoming, std::span<const std::vector<KeyMatch>> matches) {
  PartitionChanges changes{.groups = std::vector<GroupChanges>(matches.size())};
  std::vector<KeyState> states(incoming.size());
  const auto for_each_match = [&](const auto& visit) {
    // A key in several groups stays in the last, so that CDC gives its deletes before its update.
    for (std::size_t slice = matches.size(); slice-- > 0;) {
      for (const KeyMatch& match : matches[slice])
        visit(match, states[match.id], changes.groups[slice]);
    }
  };
  const auto is_new = [&](std::uint32_t id) {
    return !states[id].is_live && !states[id].placed && !incoming.WinningVersion(id).is_delete;
  };

  for_each_match([](const KeyMatch& match, KeyState& state, GroupChanges& group) {
    group.was_matched = true;
    state.is_live = state.is_live || match.live_rows > 0;
    state.lost = state.lost || !match.wins;
  });
  for_each_match([&](const KeyMatch& match, KeyState& state, GroupChanges& group) {
    if (match.live_rows > 0 && !state.lost) {
      ApplyToLiveKey(incoming, match, state, group, changes.counts);
    } else if (is_new(match.id)) {
      Place(incoming, match, group);  // For the reason that SettleInserts() gives.
      state.placed = true;
      ++changes.counts.inserted;
    }
  });
  for (std::uint32_t id = 0; id < incoming.size(); ++id) {
    changes.missed_a_key = changes.missed_a_key || !states[id].is_live;
    if (is_new(id)) changes.new_rows.Add(incoming.Winner(id));
  }
  changes.counts.inserted += changes.new_rows.rows();
  return changes;
}

PartitionChanges SettleInserts(std::span<const Versions> versions, const RowRuns& rows,
                               const Fold* incoming,
                               std::span<const std::vector<KeyMatch>> deleted) {
  PartitionChanges changes{.groups = std::vector<GroupChanges>(deleted.size())};
  std::set<RowRef> placed;
  for (std::size_t slice = 0; slice < deleted.size(); ++slice) {
    for (const KeyMatch& match : deleted[slice]) {
      if (incoming->WinningVersion(match.id).is_delete ||
          !placed.insert(incoming->Winner(match.id)).second)
        continue;
      Place(*incoming, match, changes.groups[slice]);
    }
  }
  for (const RowRuns::Run& run : rows.runs()) {
    const Versions& batch = versions[run.first.batch];
    if (placed.empty() && batch.is_delete.empty()) {
      changes.new_rows.Add(run.first, run.count);
      continue;
    }
    for (RowRef ref = run.first; ref.row < run.first.row + run.count; ++ref.row) {
      if (!batch[ref.row].is_delete && !placed.contains(ref)) changes.new_rows.Add(ref);
    }
  }
  changes.counts.inserted = changes.new_rows.rows() + std::ssize(placed);
  return changes;
}

}  // namespace parka
