#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <arrow/io/type_fwd.h>

#include "storage/local_file.h"

namespace parka {

// An unnamed temporary file, made on first use. The inputs of a write lie in it one after another,
// so that thousands of them take one descriptor.
class Spool : public std::enable_shared_from_this<Spool> {
 public:
  std::int64_t size() const;
  void Append(std::string_view bytes);

  // Another way to append.
  std::shared_ptr<arrow::io::OutputStream> Writer();

  // Those bytes as a file of their own, which keeps the spool alive.
  std::shared_ptr<arrow::io::RandomAccessFile> Open(std::int64_t offset, std::int64_t count) const;

 private:
  int Create();

  Descriptor file_;
};

}  // namespace parka
