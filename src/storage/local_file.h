#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "parka/store.h"

namespace parka {

// Throws Error(kIo) for the current errno.
[[noreturn]] void FailOnPath(std::string_view action, std::string_view path);

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }

 private:
  int fd_;
};

void SyncFolder(const std::string& folder);

// Written without a name and then linked into place, so a killed process leaves no torn file.
class LocalFile final : public NewFile {
 public:
  explicit LocalFile(std::string path);
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override;

  void Append(std::string_view bytes) override;
  bool Publish() override;

  int fd() const { return descriptor_.get(); }

 private:
  void Flush();
  void WriteOut(std::string_view bytes);

  std::string path_;
  std::string draft_path_;  // Set only on file systems that have no unnamed files.
  Descriptor descriptor_;
  std::string buffer_;
  std::int64_t written_ = 0;
  std::int64_t writeback_start_ = 0;
};

}  // namespace parka
