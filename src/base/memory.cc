#include "base/memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace parka {
namespace {

constexpr std::int64_t kBytesPerThread = 224 << 20;

// A container's limit shows at the root of its own view of the control groups.
std::int64_t UsableBytes() {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::string own_group;
  std::getline(std::ifstream("/proc/self/cgroup"), own_group);
  const std::string group = own_group.starts_with("0::") ? own_group.substr(3) : "";
  for (const std::string& file : {group + "/memory.max", std::string("/memory.max"),
                                  std::string("/memory/memory.limit_in_bytes")}) {
    std::int64_t limit = 0;
    if (std::ifstream("/sys/fs/cgroup" + file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

int MemoryBudget::MostThreads() const {
  return static_cast<int>(std::clamp<std::int64_t>(limit_ / kBytesPerThread, 1, 4096));
}

std::int64_t MemoryBudget::WorkBytes(int threads) const {
  return std::max<std::int64_t>(limit_ / 6 / threads, 1);
}

std::shared_ptr<void> MemoryBudget::TryHold(std::int64_t bytes) {
  if (held_.fetch_add(bytes) + bytes > limit_ / 4) {
    held_ -= bytes;
    return nullptr;
  }
  return {this, [self = shared_from_this(), bytes](void* /*unused*/) { self->held_ -= bytes; }};
}

Runtime WithinMemory(Runtime runtime) {
  const int most = runtime.memory->MostThreads();
  if (runtime.executor->threads() > most) runtime.executor = ThreadPool(most);
  return runtime;
}

std::shared_ptr<MemoryBudget> MemoryLimit(std::int64_t bytes) {
  static const auto kShared = std::make_shared<MemoryBudget>(UsableBytes() / 3 * 2);
  return bytes > 0 ? std::make_shared<MemoryBudget>(bytes) : kShared;
}

}  // namespace parka
