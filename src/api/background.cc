#include "api/background.h"

#include <utility>

#include "services/maintenance.h"

namespace parka {

void BackgroundServices::Notify(ServiceContext context, const std::set<std::string>& written) {
  const std::scoped_lock lock(mutex_);
  context_ = std::move(context);
  written_.insert_range(written);
  notified_.notify_one();
}

// A wait that is asked to stop still returns true if there is work, so none is left undone.
void BackgroundServices::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (notified_.wait(lock, stop, [this] { return context_.has_value(); })) {
    const ServiceContext context = *std::exchange(context_, std::nullopt);
    const std::set<std::string> written = std::exchange(written_, {});
    lock.unlock();
    MaintainAfterWrite(context, written);
    lock.lock();
  }
}

}  // namespace parka
