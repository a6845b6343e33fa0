#include "storage/local_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "base/fail.h"
#include "storage/files.h"

namespace parka {
namespace {

constexpr std::size_t kBufferBytes = 64 << 10;
constexpr std::int64_t kWritebackBytes = 8 << 20;

std::string FolderOrDot(const std::string& path) {
  return FolderOf(path).empty() ? "." : std::string(FolderOf(path));
}

void MakeFolders(const std::string& folder) {
  if (access(folder.c_str(), F_OK) == 0) return;
  const std::string parent = FolderOrDot(folder);
  if (parent != folder) MakeFolders(parent);
  if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) FailOnPath("create", folder);
  SyncFolder(parent);
}

}  // namespace

void FailOnPath(std::string_view action, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  Fail(ErrorKind::kIo, "cannot {} {}: {}", action, path, reason);
}

Descriptor::~Descriptor() {
  if (valid()) close(fd_);
}

void SyncFolder(const std::string& folder) {
  const Descriptor descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!descriptor.valid() || fsync(descriptor.get()) != 0) FailOnPath("sync", folder);
}

LocalFile::LocalFile(std::string path) : path_(std::move(path)) {
  const std::string folder = FolderOrDot(path_);
  MakeFolders(folder);
  descriptor_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
  if (!descriptor_.valid() && errno == EOPNOTSUPP) {
    std::random_device random;
    draft_path_ = std::format("{}/.parka-draft-{:x}{:x}", folder, random(), random());
    descriptor_ =
        Descriptor(open(draft_path_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
  }
  if (!descriptor_.valid()) FailOnPath("create", path_);
}

LocalFile::~LocalFile() {
  if (!draft_path_.empty()) unlink(draft_path_.c_str());
}

void LocalFile::Append(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > kBufferBytes) Flush();
  if (bytes.size() > kBufferBytes) {
    WriteOut(bytes);
  } else {
    buffer_ += bytes;
  }
}

bool LocalFile::Publish() {
  Flush();
  if (written_ > 0 && fsync(fd()) != 0) FailOnPath("sync", path_);
  const std::string from =
      draft_path_.empty() ? std::format("/proc/self/fd/{}", fd()) : draft_path_;
  if (linkat(AT_FDCWD, from.c_str(), AT_FDCWD, path_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    if (errno == EEXIST) return false;
    FailOnPath("create", path_);
  }
  // The link count belongs to the file, the name to the folder.
  if (fsync(fd()) != 0) FailOnPath("sync", path_);
  SyncFolder(FolderOrDot(path_));
  return true;
}

void LocalFile::Flush() {
  WriteOut(buffer_);
  buffer_.clear();
}

void LocalFile::WriteOut(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailOnPath("write", path_);
    bytes.remove_prefix(count);
    written_ += count;
  }
  // Lets the disk work while we encode, which leaves little for the final sync. Only a hint.
  if (written_ - writeback_start_ >= kWritebackBytes) {
    sync_file_range(fd(), writeback_start_, written_ - writeback_start_, SYNC_FILE_RANGE_WRITE);
    writeback_start_ = written_;
  }
}

}  // namespace parka
