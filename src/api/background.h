#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "services/context.h"

namespace parka {

// Runs the services that writes have made due on a thread of its own. Writes that land meanwhile
// share its next turn.
class BackgroundServices {
 public:
  BackgroundServices() : worker_([this](const std::stop_token& stop) { Serve(stop); }) {}

  void Notify(ServiceContext context, const std::set<std::string>& written);

 private:
  void Serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any notified_;
  std::optional<ServiceContext> context_;
  std::set<std::string> written_;
  std::jthread worker_;  // Last, so that it finishes first.
};

}  // namespace parka
