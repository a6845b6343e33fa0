#include "simulation/disk.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <format>
#include <fstream>

#include "support/paths.h"

namespace parka::test {

namespace {

namespace fs = std::filesystem;

Disk* current = nullptr;

std::uint64_t InodeOf(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status.st_ino;
}

}  // namespace

Disk::Disk()
    : root_(fs::canonical(fs::exists("/dev/shm") ? "/dev/shm" : fs::temp_directory_path()) /
            "parka-disk-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot create " + root_);
  current = this;
}

Disk::~Disk() {
  current = nullptr;
  fs::remove_all(root_);
}

void Disk::Reset(Image image) {
  durable_ = std::move(image);
  synced_files_.clear();
  fs::remove_all(root_);
  Rebuild(root_);
}

void Disk::Rebuild(const std::string& folder) {
  fs::create_directory(folder);
  for (const auto& [name, content] : durable_[folder]) {
    const std::string path = folder + "/" + name;
    if (!content) {
      Rebuild(path);
      continue;
    }
    std::ofstream(path) << *content;
    synced_files_[InodeOf(path)] = content;
  }
}

void Disk::Sync(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  if (!S_ISDIR(status.st_mode)) {
    std::string content(status.st_size, '\0');
    if (pread(descriptor, content.data(), content.size(), 0) != status.st_size) std::abort();
    synced_files_[status.st_ino] = std::make_shared<const std::string>(std::move(content));
    return;
  }
  const std::string folder = fs::read_symlink(std::format("/proc/self/fd/{}", descriptor));
  static const auto kUnsynced = std::make_shared<const std::string>();
  Image::mapped_type entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const auto synced =
        entry.is_directory() ? synced_files_.end() : synced_files_.find(InodeOf(entry.path()));
    entries[name] = entry.is_directory()            ? nullptr
                    : synced != synced_files_.end() ? synced->second
                                                    : kUnsynced;
    // A new folder has none of the entries that an earlier one of its name had.
    if (entry.is_directory() && !durable_[folder].contains(name)) durable_.erase(entry.path());
  }
  durable_[folder] = std::move(entries);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc reserves its own.
extern "C" int fsync(int descriptor) {
  if (current != nullptr) current->Sync(descriptor);
  return 0;
}

}  // namespace parka::test
