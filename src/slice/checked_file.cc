#include "slice/checked_file.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/fail.h"
#include "codec/crc32.h"
#include "storage/files.h"

namespace parka {

CheckedFile::CheckedFile(Store& store, std::string path)
    : path_(std::move(path)), file_(store.Create(path_)) {}

void CheckedFile::Append(std::string_view bytes) {
  file_->Append(bytes);
  bytes_ += std::ssize(bytes);
  checksum_.crc32 = Crc32(bytes, checksum_.crc32);
}

void CheckedFile::Publish(WriteStat& stat) {
  PublishNew(*file_, path_);
  stat.bytes = bytes_;
  stat.checksum = checksum_;
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenDataFile(Store& store, const std::string& path) {
  try {
    return store.Open(path);
  } catch (const Error&) {
    if (store.Stat(path)) throw;
    Fail(ErrorKind::kCorrupt, "the file is missing; it has been lost, or cleaned since this began");
  }
}

void RequireAsWritten(arrow::io::RandomAccessFile& file, const WriteStat& stat,
                      std::string_view time, const CheckedSpan& unread) {
  const std::int64_t size = Check(file.GetSize());
  if (stat.log_offset < 0 || stat.bytes < 0 || size - stat.log_offset < stat.bytes) {
    Fail(ErrorKind::kCorrupt, "the file has {} bytes, fewer than commit {} wrote", size, time);
  }
  if (!stat.checksum) return;
  constexpr std::int64_t kStepBytes = 4 << 20;
  std::uint32_t crc32 = 0;
  const auto add = [&](std::int64_t begin, std::int64_t end) {
    for (; begin < end; begin += kStepBytes)
      crc32 = Crc32(std::string_view(*Check(file.ReadAt(begin, std::min(kStepBytes, end - begin)))),
                    crc32);
  };
  std::int64_t offset = stat.checksum->offset;
  if (unread.size > 0 && unread.offset >= offset) {
    add(offset, unread.offset);
    crc32 = Crc32(unread, crc32);
    offset = unread.offset + unread.size;
  }
  add(offset, stat.bytes);
  if (crc32 != stat.checksum->crc32) {
    Fail(ErrorKind::kCorrupt, "what commit {} wrote is damaged: its checksum is wrong", time);
  }
}

}  // namespace parka
