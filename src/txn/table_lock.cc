#include "txn/table_lock.h"

#include <algorithm>

#include "base/fail.h"
#include "storage/files.h"
#include "storage/location.h"

namespace parka {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kLongestPause(20);
constexpr milliseconds kLongestRemotePause(160);
constexpr milliseconds kJavaReleaseTime(50);

// Java beats once a minute, and allows two misses.
constexpr std::int64_t kHeartbeatLifeMs = 120'000;

}  // namespace

TableLock::TableLock(const TableRoot& table, milliseconds patience) {
  const bool is_in_bucket = IsInBucket(table.path);
  const bool is_remote = IsRemote(table.path);
  const std::string path = table.MetaPath(is_in_bucket ? kStorageLockFile : kFileSystemLockFile);
  Clock& clock = *table.runtime.clock;
  milliseconds waited(0);
  bool has_met_java = false;
  for (milliseconds pause(is_remote ? 20 : 1);;
       pause = std::min(2 * pause, is_remote ? kLongestRemotePause : kLongestPause)) {
    const std::int64_t asked_ms = is_remote ? clock.NowMs() : 0;
    lease_ = table.store().TryLease(path);
    // Java deletes the file once to unlock, and a moment later again, whoever has it by then.
    if (lease_ && has_met_java) clock.Sleep(kJavaReleaseTime);
    if (lease_ && lease_->IsHeld()) return;
    lease_.reset();
    const bool is_foreign = !is_in_bucket && table.store().ProbeLease(path) == LeaseState::kForeign;
    has_met_java = has_met_java || is_foreign;
    if (waited >= patience) {
      Fail(ErrorKind::kIo, "another writer has held the lock {} for over {}{}", path, patience,
           is_foreign  ? "; it is not Parka, so if no other writer is running, delete that file"
           : is_remote ? "; if that writer has died, its lease lapses within minutes"
                       : "");
    }
    if (is_remote) waited += milliseconds(clock.NowMs() - asked_ms);
    clock.Sleep(pause);
    waited += pause;
  }
}

void TableLock::RequireHeld() const {
  if (!IsHeld())
    Fail(ErrorKind::kIo, "the table lock has been lost, as happens after a long pause");
}

std::unique_ptr<Lease> StartHeartbeat(const TableRoot& table, std::string_view time) {
  std::unique_ptr<Lease> lease = table.store().TryLease(HeartbeatPath(table, time));
  if (!lease)
    Fail(ErrorKind::kIo, "a writer that ignores the table lock has also taken the instant {}",
         time);
  return lease;
}

bool IsWriterAlive(const TableRoot& table, std::string_view time) {
  const std::string path = HeartbeatPath(table, time);
  const LeaseState state = table.store().ProbeLease(path);
  if (state != LeaseState::kForeign) return state == LeaseState::kHeld;
  const std::optional<FileInfo> file = table.store().Stat(path);
  return file && table.runtime.clock->NowMs() - file->modified_ms <= kHeartbeatLifeMs;
}

bool IsJavaWriterAlive(const TableRoot& table, std::string_view time) {
  return table.store().ProbeLease(HeartbeatPath(table, time)) == LeaseState::kForeign &&
         IsWriterAlive(table, time);
}

std::string HeartbeatPath(const TableRoot& table, std::string_view time) {
  return JoinPath(table.MetaPath(".heartbeat"), time);
}

}  // namespace parka
