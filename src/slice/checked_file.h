#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "codec/crc32.h"
#include "parka/store.h"
#include "timeline/commit_metadata.h"

namespace parka {

// A new data file that keeps the size and checksum which its commit will record.
class CheckedFile {
 public:
  CheckedFile(Store& store, std::string path);

  void Append(std::string_view bytes);

  // Leaves what has been written so far out of the checksum.
  void RestartChecksum() { checksum_ = {.offset = bytes_}; }

  std::int64_t bytes() const { return bytes_; }

  // Also fills in the size and checksum.
  void Publish(WriteStat& stat);

 private:
  std::string path_;
  std::unique_ptr<NewFile> file_;
  std::int64_t bytes_ = 0;
  Checksum checksum_;
};

// Throws Error(kCorrupt) if it is missing, which a listing from the metadata table does not show.
std::shared_ptr<arrow::io::RandomAccessFile> OpenDataFile(Store& store, const std::string& path);

// Throws Error(kCorrupt) if the file is shorter than its commit says, or fails its checksum.
// `unread` is taken at its word.
void RequireAsWritten(arrow::io::RandomAccessFile& file, const WriteStat& stat,
                      std::string_view time, const CheckedSpan& unread = {});

}  // namespace parka
