#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace parka {
namespace {

class Loop {
 public:
  Loop(std::size_t count, const std::function<void(std::size_t)>& work)
      : end_(count), work_(work) {}

  // A helper that arrives after the loop has ended finds no index, so it never touches `work_`.
  void Work() {
    std::unique_lock lock(mutex_);
    while (next_ < end_) {
      const std::size_t index = next_++;
      ++running_;
      lock.unlock();
      std::exception_ptr failure;
      try {
        work_(index);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (failure && index < end_) {
        failure_ = std::move(failure);
        end_ = index;
      }
      if (--running_ == 0) idle_.notify_all();
    }
  }

  void Finish() {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [this] { return running_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  std::mutex mutex_;
  std::condition_variable idle_;
  std::size_t next_ = 0;
  std::size_t end_;
  int running_ = 0;
  std::exception_ptr failure_;
  const std::function<void(std::size_t)>& work_;
};

class Pool final : public Executor {
 public:
  explicit Pool(int threads) : threads_(threads) {}

  int threads() const override { return threads_; }

  void Offer(std::function<void()> task) override {
    if (threads_ == 1) return;
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    if (std::cmp_less(workers_.size() + 1, threads_)) {
      workers_.emplace_back([this](const std::stop_token& stop) { Serve(stop); });
    }
    offered_.notify_one();
  }

 private:
  void Serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (offered_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  int threads_;
  std::mutex mutex_;
  std::condition_variable_any offered_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> workers_;  // Last, so that they stop first.
};

int UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

void ParallelFor(Executor& executor, std::size_t count,
                 const std::function<void(std::size_t)>& work) {
  const auto loop = std::make_shared<Loop>(count, work);
  const std::size_t threads = std::min<std::size_t>(count, executor.threads());
  for (std::size_t i = 1; i < threads; ++i) executor.Offer([loop] { loop->Work(); });
  loop->Work();
  loop->Finish();
}

std::shared_ptr<Executor> ThreadPool(int threads) {
  return std::make_shared<Pool>(threads > 0 ? threads : UsableCores());
}

}  // namespace parka
