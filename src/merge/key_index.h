#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

namespace parka {

// Numbers distinct strings from 0, in order of arrival. It keeps views, so the arrays must outlive
// it. Keys are hashed a block at a time, and their slots fetched before any is probed.
class KeyIndex {
 public:
  struct Hit {
    std::uint32_t row;
    std::uint32_t id;
  };

  explicit KeyIndex(std::size_t expected_keys = 0);

  explicit KeyIndex(const arrow::StringArray& keys);

  std::uint32_t size() const { return static_cast<std::uint32_t>(keys_.size()); }
  std::span<const std::string_view> keys() const { return keys_; }

  // Gives the id of each row from `begin` on, as many as `ids` holds.
  void Insert(const arrow::StringArray& keys, std::int64_t begin, std::span<std::uint32_t> ids);

  void Insert(const arrow::StringArray& keys);

  // The rows whose key is present, in order.
  std::vector<Hit> Find(const arrow::StringArray& keys) const;
  std::optional<std::uint32_t> Find(std::string_view key) const;

 private:
  // Holds the key, or is the empty one where it belongs.
  std::size_t SlotOf(std::string_view key, std::uint32_t hash) const;
  void MakeRoom(std::size_t keys);

  template <typename Visit>
  void ForEachHashed(const arrow::StringArray& keys, std::int64_t begin, std::int64_t count,
                     const Visit& visit) const;

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t id_plus_one = 0;
  };

  std::vector<Slot> slots_;
  std::vector<std::string_view> keys_;
};

}  // namespace parka
