#include <mutex>
#include <random>

#include "parka/runtime.h"

namespace parka {
namespace {

template <typename Engine>
class EngineRandom final : public Random {
 public:
  template <typename... Seed>
  explicit EngineRandom(Seed... seed) : engine_(seed...) {}

  std::uint64_t Next() override {
    const std::scoped_lock lock(mutex_);
    return std::uniform_int_distribution<std::uint64_t>()(engine_);
  }

 private:
  std::mutex mutex_;
  Engine engine_;
};

}  // namespace

// Not a generator seeded once, whose state a forked process would share with its parent.
std::shared_ptr<Random> SystemRandom() {
  return std::make_shared<EngineRandom<std::random_device>>();
}

std::shared_ptr<Random> SeededRandom(std::uint64_t seed) {
  return std::make_shared<EngineRandom<std::mt19937_64>>(seed);
}

}  // namespace parka
