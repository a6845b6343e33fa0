#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace parka::test {

// A folder on the real file system, with what it would hold after a loss of power. This program
// replaces fsync(), so the local store itself decides what is durable. One may exist at a time.
class Disk {
 public:
  // What has been synced: the entries of each folder, with the content of those that are files.
  using Image = std::map<std::string, std::map<std::string, std::shared_ptr<const std::string>>>;

  Disk();
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk();

  const std::string& root() const { return root_; }
  const Image& durable() const { return durable_; }

  // Leaves only what the image has. With durable(), that is a loss of power.
  void Reset(Image image);

  void Sync(int descriptor);

 private:
  void Rebuild(const std::string& folder);

  std::string root_;
  Image durable_;
  std::map<std::uint64_t, std::shared_ptr<const std::string>> synced_files_;  // By inode.
};

}  // namespace parka::test
