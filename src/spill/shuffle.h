#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "spill/pile.h"

namespace parka {

// Neighbouring rows that go to one pile.
struct Stretch {
  std::size_t pile;
  std::int64_t rows;
};

// Reorders the rows so that each pile's are together, in the order they came.
std::vector<Stretch> GroupRows(BatchPtr& rows, std::span<const std::uint32_t> pile_of_row);

// Deals rows out to any number of piles, keeping their order. What must be spilled is first
// collected, so that each pile's rows reach the disk in large pieces.
class Shuffle {
 public:
  explicit Shuffle(Scratch scratch) : scratch_(std::move(scratch)) {}

  void Add(const BatchPtr& rows, std::span<const Stretch> stretches);

  // By number, up to the highest that was given rows.
  std::vector<Pile> Finish();

 private:
  void Flush();

  Scratch scratch_;
  std::vector<Pile> piles_;
  std::map<std::size_t, Pile> collected_;
  std::int64_t collected_bytes_ = 0;
};

// Which of `shards` each key belongs to.
std::vector<std::uint32_t> ShardsOfKeys(const arrow::Array& keys, std::int64_t shards);

// Piles that a thread can work on in memory, with all the rows of a key in one. The first column
// has the keys.
std::vector<Pile> ShardByKey(const Scratch& scratch, const Pile& rows);

}  // namespace parka
