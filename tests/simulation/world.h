#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <semaphore>
#include <string>
#include <vector>

#include "parka/runtime.h"
#include "simulation/disk.h"

namespace parka::test {

// Processes on one disk, of which one runs at a time. All their storage calls pass through here,
// so the order of events and every fault follow from a seed.
class World {
 public:
  struct Process {
    bool is_dead = false;  // Its store refuses everything from here on.
    bool had_fault = false;
    // Called when it has added or removed a file.
    std::function<void(const std::string& path, bool was_added)> on_change;
  };

  struct Call {
    Process& process;
    bool changes;  // Unlike a read.
    bool is_done;  // A call is seen once before it acts, and if it changes, once after.
  };

  explicit World(std::uint64_t seed) : random_(seed) {}

  // May throw, kill, or let others run.
  std::function<void(const Call&)> on_call;

  Disk& disk() { return disk_; }
  std::uint64_t Random(std::uint64_t bound) { return random_() % bound; }
  void MoveClock(std::chrono::milliseconds by) { now_ms_ += by.count(); }

  // Its store, clock, randomness and one thread.
  Runtime RuntimeOf(const std::shared_ptr<Process>& process);

  void Kill(Process& process);
  void LosePower();

  // As after a long pause: others take it for dead, but it goes on.
  void ExpireHeartbeats(Process& process);

  // Runs them to their ends, each on a thread that works only when it is its turn.
  void Run(const std::vector<std::function<void()>>& actors);

  // Gives the turn to any actor, and returns when it comes back.
  void Yield();

 private:
  friend class SimulatedStore;

  struct Turn {
    std::binary_semaphore granted{0};
  };

  Disk disk_;
  std::mt19937_64 random_;
  std::int64_t now_ms_ = 1'800'000'000'000;
  std::map<std::string, std::int64_t> modified_ms_;
  std::map<std::string, Process*> leases_;
  std::vector<std::weak_ptr<Process>> processes_;
  std::vector<Turn*> waiting_;
  Turn* running_ = nullptr;
};

}  // namespace parka::test
