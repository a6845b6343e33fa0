#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace parka {

enum class Service : std::uint8_t { kS3, kGcs, kAzure, kWebHdfs, kHdfs };

// A remote path, taken apart. Nothing in it is percent-encoded.
struct Location {
  // Throws Error(kUnsupported) for an unknown scheme, and Error(kBadInput) for a bad authority.
  static Location Parse(std::string_view path);

  std::string Root() const { return scheme + "://" + authority; }

  Service service{};
  std::string scheme;
  std::string authority;  // A bucket, container@host or host:port.
  std::string key;        // With no slash at either end.
};

// Whether it has a scheme other than file.
bool IsRemote(std::string_view path);

// Whether the path is on a store whose writers take Hudi's storage-based lock.
bool IsInBucket(std::string_view path);

// Within .hoodie: that lock's file, and the one on other stores.
inline constexpr std::string_view kStorageLockFile = ".locks/table_lock.json";
inline constexpr std::string_view kFileSystemLockFile = ".aux/lock";

}  // namespace parka
