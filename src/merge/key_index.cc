#include "merge/key_index.h"

#include <algorithm>
#include <array>
#include <bit>

#include <arrow/array.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace parka {
namespace {

constexpr std::int64_t kBlockKeys = 64;

std::uint32_t Hash(std::string_view key) {
  return static_cast<std::uint32_t>(XXH3_64bits(std::to_address(key.begin()), key.size()));
}

}  // namespace

KeyIndex::KeyIndex(std::size_t expected_keys) {
  keys_.reserve(expected_keys);
  MakeRoom(expected_keys);
}

KeyIndex::KeyIndex(const arrow::StringArray& keys) : KeyIndex(keys.length()) { Insert(keys); }

template <typename Visit>
void KeyIndex::ForEachHashed(const arrow::StringArray& keys, std::int64_t begin, std::int64_t count,
                             const Visit& visit) const {
  std::array<std::uint32_t, kBlockKeys> hashes{};
  for (std::int64_t done = 0; done < count; done += kBlockKeys) {
    const std::int64_t block = std::min(kBlockKeys, count - done);
    for (std::int64_t i = 0; i < block; ++i) {
      hashes[i] = Hash(keys.GetView(begin + done + i));
      __builtin_prefetch(&slots_[hashes[i] & (slots_.size() - 1)]);
    }
    for (std::int64_t i = 0; i < block; ++i)
      visit(done + i, keys.GetView(begin + done + i), hashes[i]);
  }
}

void KeyIndex::Insert(const arrow::StringArray& keys, std::int64_t begin,
                      std::span<std::uint32_t> ids) {
  ForEachHashed(keys, begin, std::ssize(ids),
                [&](std::int64_t i, std::string_view key, std::uint32_t hash) {
                  if (2 * keys_.size() >= slots_.size()) MakeRoom(keys_.size() + 1);
                  Slot& slot = slots_[SlotOf(key, hash)];
                  if (slot.id_plus_one == 0) {
                    keys_.push_back(key);
                    slot = {hash, size()};
                  }
                  ids[i] = slot.id_plus_one - 1;
                });
}

void KeyIndex::Insert(const arrow::StringArray& keys) {
  std::vector<std::uint32_t> ids(keys.length());
  Insert(keys, 0, ids);
}

std::vector<KeyIndex::Hit> KeyIndex::Find(const arrow::StringArray& keys) const {
  std::vector<Hit> hits;
  ForEachHashed(keys, 0, keys.length(),
                [&](std::int64_t row, std::string_view key, std::uint32_t hash) {
                  if (const std::uint32_t found = slots_[SlotOf(key, hash)].id_plus_one) {
                    hits.push_back({static_cast<std::uint32_t>(row), found - 1});
                  }
                });
  return hits;
}

std::optional<std::uint32_t> KeyIndex::Find(std::string_view key) const {
  const std::uint32_t found = slots_[SlotOf(key, Hash(key))].id_plus_one;
  return found == 0 ? std::nullopt : std::optional(found - 1);
}

inline std::size_t KeyIndex::SlotOf(std::string_view key, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
    const Slot slot = slots_[index];
    if (slot.id_plus_one == 0 || (slot.hash == hash && keys_[slot.id_plus_one - 1] == key))
      return index;
  }
}

void KeyIndex::MakeRoom(std::size_t keys) {
  // A small index mostly answers "no". That is quickest while it is sparse and still fits a cache.
  constexpr std::size_t kSparseSlots = 64 << 10;
  const std::size_t wanted = std::max(2 * keys, std::min(8 * keys, kSparseSlots));
  const std::vector<Slot> old =
      std::exchange(slots_, std::vector<Slot>(std::bit_ceil(wanted + 16)));
  for (const Slot slot : old) {
    if (slot.id_plus_one != 0) slots_[SlotOf(keys_[slot.id_plus_one - 1], slot.hash)] = slot;
  }
}

}  // namespace parka
