#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <utility>

#include "parka/runtime.h"

namespace parka {

// Runs work(0) to work(count - 1), and may be nested. After a failure it starts no more, and
// rethrows the failure with the lowest index, so the outcome does not depend on timing.
void ParallelFor(Executor& executor, std::size_t count,
                 const std::function<void(std::size_t)>& work);

// Work that runs ahead on other threads, and whose results one thread takes in order.
template <typename Result>
class ReadAhead {
 public:
  explicit ReadAhead(Executor& executor) : executor_(executor) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  // Cancels what has not started and waits for the rest, which may refer to the owner's state.
  ~ReadAhead() {
    for (Entry& entry : entries_) {
      if (entry.job->claimed.test_and_set()) entry.result.wait();
    }
  }

  bool empty() const { return entries_.empty(); }
  std::size_t size() const { return entries_.size(); }
  bool full() const { return std::cmp_greater_equal(entries_.size(), 2 * executor_.threads()); }

  void Push(std::function<Result()> work) {
    auto job = std::make_shared<Job>(std::packaged_task<Result()>(std::move(work)));
    entries_.push_back({job, job->task.get_future()});
    executor_.Offer([weak = std::weak_ptr(job)] {
      if (const auto alive = weak.lock()) alive->RunIfFirst();
    });
  }

  // Rather than wait for the oldest result, the caller works on the later ones.
  Result Pop() {
    for (Entry& entry : entries_) {
      if (entries_.front().result.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
        break;
      }
      entry.job->RunIfFirst();
    }
    std::future<Result> result = std::move(entries_.front().result);
    entries_.pop_front();
    return result.get();
  }

 private:
  struct Job {
    void RunIfFirst() {
      if (!claimed.test_and_set()) task();
    }

    std::packaged_task<Result()> task;
    std::atomic_flag claimed;
  };
  struct Entry {
    std::shared_ptr<Job> job;
    std::future<Result> result;
  };

  Executor& executor_;
  std::deque<Entry> entries_;
};

// The results of work(0) to work(count - 1), of which at most `depth` are under way or waiting.
template <typename Result>
class InOrder {
 public:
  InOrder(Executor& executor, std::size_t count, std::size_t depth,
          std::function<Result(std::size_t)> work)
      : count_(count), depth_(depth), work_(std::move(work)), ahead_(executor) {}

  // Empty at the end.
  std::optional<Result> Next() {
    while (next_ < count_ && ahead_.size() < depth_)
      ahead_.Push([this, index = next_++] { return work_(index); });
    return ahead_.empty() ? std::nullopt : std::optional(ahead_.Pop());
  }

 private:
  std::size_t count_;
  std::size_t depth_;
  std::size_t next_ = 0;
  std::function<Result(std::size_t)> work_;
  ReadAhead<Result> ahead_;  // Last, so that its work ends first.
};

}  // namespace parka
