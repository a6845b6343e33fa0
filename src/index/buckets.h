#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/key_generator.h"

namespace parka {

// Hudi's simple bucket index: a hash of the key picks one of a partition's file groups.
struct Buckets {
  int Of(std::string_view key) const { return static_cast<int>(Hash(key) % count); }

  // Java's, of the values that it parses back out of the key. Never negative.
  std::int64_t Hash(std::string_view key) const;

  bool operator==(const Buckets&) const = default;

  std::int64_t count = 0;
  std::vector<std::string> fields;
  bool splits_at_every_comma = false;  // As the releases that were made for version 6 do.
};

struct BucketedKey {
  std::string key;
  int bucket;
};

// Each setting that puts all these keys in the buckets where they were found. What `known` sets
// is taken as given.
std::vector<Buckets> FindBuckets(std::span<const BucketedKey> keys,
                                 const std::vector<std::string>& key_fields, const Buckets& known);

}  // namespace parka
