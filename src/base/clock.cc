#include <chrono>
#include <thread>

#include "parka/runtime.h"

namespace parka {
namespace {

class WallClock final : public Clock {
 public:
  std::int64_t NowMs() override {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::floor<std::chrono::milliseconds>(now).count();
  }

  void Sleep(std::chrono::milliseconds duration) override { std::this_thread::sleep_for(duration); }
};

}  // namespace

std::shared_ptr<Clock> SystemClock() { return std::make_shared<WallClock>(); }

}  // namespace parka
