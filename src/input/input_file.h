#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <arrow/io/type_fwd.h>

#include "base/batches.h"
#include "write/source.h"

namespace parka {

// The bytes of one input. A regular file is opened for each read, so that a folder may hold more
// files than a process may have open. A pipe can be read only once, so it is kept in memory.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  const std::string& name() const { return name_; }
  std::int64_t size() const { return size_; }

  std::shared_ptr<arrow::io::RandomAccessFile> Open() const;

  // Where text begins: after any byte order mark.
  std::int64_t TextStart() const { return Read(0, 3) == "\xEF\xBB\xBF" ? 3 : 0; }

  // Fewer than `count` at the end of the file.
  std::string Read(std::int64_t offset, std::int64_t count) const;

  // All of a file of options or statements. Throws Error(kBadInput) if it is over 16 MiB.
  std::string ReadText() const;

 private:
  std::string name_;
  BufferPtr piped_;
  std::int64_t size_ = 0;
};

using SourcePtr = std::shared_ptr<const Source>;

SourcePtr OpenParquetSource(InputFile file);
SourcePtr OpenArrowSource(const InputFile& file);
SourcePtr OpenBatchSource(std::string name, SchemaPtr schema, std::vector<BatchPtr> batches);
SourcePtr OpenCsvSource(InputFile file);
SourcePtr OpenJsonSource(InputFile file);

}  // namespace parka
