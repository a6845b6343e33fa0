#include "input/input_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/util/io_util.h>

#include "base/fail.h"
#include "schema/column_builder.h"
#include "storage/local_file.h"

namespace parka {

InputFile::InputFile(const std::string& path) : name_(path == "-" ? "standard input" : path) {
  if (path != "-" && std::filesystem::is_regular_file(path)) {
    size_ = static_cast<std::int64_t>(std::filesystem::file_size(path));
    return;
  }
  const Descriptor pipe(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!pipe.valid())
    Fail(ErrorKind::kBadInput, "cannot open {}: {}", name_, std::generic_category().message(errno));
  ByteSink bytes;
  std::string block(1 << 16, '\0');
  while (const std::int64_t count = Check(arrow::internal::FileRead(
             pipe.get(), reinterpret_cast<std::uint8_t*>(block.data()), std::ssize(block)))) {
    bytes.Append(std::string_view(block).substr(0, count));
  }
  piped_ = bytes.Finish();
  size_ = piped_->size();
}

std::shared_ptr<arrow::io::RandomAccessFile> InputFile::Open() const {
  if (piped_) return std::make_shared<arrow::io::BufferReader>(piped_);
  return Check(arrow::io::ReadableFile::Open(name_));
}

std::string InputFile::Read(std::int64_t offset, std::int64_t count) const {
  std::string bytes(std::clamp<std::int64_t>(size_ - offset, 0, count), '\0');
  if (!bytes.empty() &&
      Check(Open()->ReadAt(offset, std::ssize(bytes), bytes.data())) != std::ssize(bytes)) {
    Fail(ErrorKind::kBadInput, "the file shrank while it was being read");
  }
  return bytes;
}

std::string InputFile::ReadText() const {
  constexpr std::int64_t kLargest = 16 << 20;
  if (size_ > kLargest)
    Fail(ErrorKind::kBadInput, "{} is larger than {} MiB", name_, kLargest >> 20);
  return Read(TextStart(), size_);
}

}  // namespace parka
