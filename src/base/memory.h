#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "parka/runtime.h"

namespace parka {

// Shares out one limit. A quarter of it may hold rows that wait for a later stage, half is for the
// threads' work, and the rest is left to the program itself and its allocator.
class MemoryBudget : public std::enable_shared_from_this<MemoryBudget> {
 public:
  explicit MemoryBudget(std::int64_t limit) : limit_(limit) {}

  std::int64_t limit() const { return limit_; }
  int MostThreads() const;

  // The rows that one thread may load at once. Their index and a copy take twice as much again.
  std::int64_t WorkBytes(int threads) const;

  // Null if there is no room. The room is free again once the result is destroyed.
  std::shared_ptr<void> TryHold(std::int64_t bytes);

 private:
  std::int64_t limit_;
  std::atomic<std::int64_t> held_ = 0;
};

// With fewer threads, if its memory would not suffice for all of them.
Runtime WithinMemory(Runtime runtime);

}  // namespace parka
