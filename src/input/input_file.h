#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <arrow/io/type_fwd.h>

namespace parka {

class Spool;

// The bytes of one input. A regular file is opened for each read, so that a folder may hold more
// files than a process may have open.
//
// A stream is copied to a spool, only as far as it is read, so that an endless row is refused
// early. Until size() has taken it to its end, it is for one thread, and nothing else may use that
// spool.
class InputFile {
 public:
  // A file, a pipe, or "-" for standard input.
  explicit InputFile(const std::string& path);
  InputFile(const std::string& path, std::shared_ptr<arrow::io::InputStream> stream,
            std::shared_ptr<Spool> spool);

  // All that the spool holds.
  InputFile(std::string name, std::shared_ptr<Spool> spool);

  const std::string& name() const { return name_; }
  std::int64_t size() const;

  std::shared_ptr<arrow::io::RandomAccessFile> Open() const;

  // Where text begins: after any byte order mark.
  std::int64_t TextStart() const { return Read(0, 3) == "\xEF\xBB\xBF" ? 3 : 0; }

  // Fewer than `count` at the end of the file.
  std::string Read(std::int64_t offset, std::int64_t count) const;

  // All of a file of options or statements. Throws Error(kBadInput) if it is over 16 MiB.
  std::string ReadText() const;

 private:
  struct Bytes;

  // Returns how many bytes are at hand, which is fewer only at the end.
  std::int64_t Fetch(std::int64_t count) const;
  std::shared_ptr<arrow::io::RandomAccessFile> OpenFetched() const;

  std::string name_;
  std::shared_ptr<Bytes> bytes_;
};

// How messages call it.
std::string InputName(const std::string& path);

}  // namespace parka
