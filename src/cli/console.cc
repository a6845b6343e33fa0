#include "cli/console.h"

#include <chrono>
#include <format>
#include <iostream>
#include <mutex>

#include <indicators/progress_bar.hpp>

namespace parka {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kFirstDraw(400);
constexpr std::chrono::milliseconds kRedraw(100);

class Console final : public Observer {
 public:
  explicit Console(bool shows_progress)
      : next_draw_(shows_progress ? SteadyClock::now() + kFirstDraw
                                  : SteadyClock::time_point::max()) {}
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { Erase(); }

  void Notice(std::string_view message) override {
    const std::scoped_lock lock(mutex_);
    Erase();
    std::cerr << "parka: " << message << '\n';
  }

  void StartStage(std::string_view name, std::int64_t steps) override {
    const std::scoped_lock lock(mutex_);
    stage_ = name;
    steps_ = steps;
    done_ = 0;
    Draw();
  }

  void Advance(std::int64_t steps) override {
    const std::scoped_lock lock(mutex_);
    done_ += steps;
    Draw();
  }

 private:
  // A full bar would end its line, and could not be erased.
  void Draw() {
    if (done_ >= steps_) Erase();
    if (done_ >= steps_ || SteadyClock::now() < next_draw_) return;
    next_draw_ = SteadyClock::now() + kRedraw;
    namespace option = indicators::option;
    indicators::ProgressBar bar(option::BarWidth(30),
                                option::PrefixText(std::format("{:<18}", stage_)),
                                option::ShowPercentage(true), option::Stream(std::cerr));
    bar.set_progress(100 * done_ / steps_);
    is_drawn_ = true;
  }

  void Erase() {
    if (std::exchange(is_drawn_, false)) std::cerr << "\r\033[K";
  }

  std::mutex mutex_;
  SteadyClock::time_point next_draw_;
  std::string stage_;
  std::int64_t steps_ = 0;
  std::int64_t done_ = 0;
  bool is_drawn_ = false;
};

}  // namespace

std::shared_ptr<Observer> ConsoleObserver(bool shows_progress) {
  return std::make_shared<Console>(shows_progress);
}

}  // namespace parka
