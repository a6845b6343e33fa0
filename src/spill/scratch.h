#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/batches.h"
#include "parka/runtime.h"

namespace parka {

// A batch that waits for a later stage, in memory or on disk.
struct KeptBatch {
  std::int64_t rows;
  std::int64_t bytes;  // When it is in memory.
  SchemaPtr schema;
  std::function<BatchPtr()> load;  // Thread-safe.
};

// Keeps batches in memory while the budget has room, and after that in an unnamed temporary file,
// which lasts as long as any of them. Thread-safe, and copies share the file.
class Scratch {
 public:
  explicit Scratch(const Runtime& runtime);

  // The rows that one thread may load at once.
  std::int64_t work_bytes() const { return work_bytes_; }
  std::int64_t batch_bytes() const;

  // How many row groups of a base file may be decoded ahead of their use.
  std::size_t read_ahead() const { return read_ahead_; }

  std::shared_ptr<const KeptBatch> TryHold(
      const BatchPtr& batch) const;  // Null if there is no room.
  std::shared_ptr<const KeptBatch> Spill(const arrow::RecordBatch& batch) const;

 private:
  class File;

  std::shared_ptr<MemoryBudget> memory_;
  std::int64_t work_bytes_;
  std::size_t read_ahead_;
  std::shared_ptr<File> file_;
};

// Of the rows themselves, leaving out the rest of any buffers that they are a slice of.
std::int64_t BytesOf(const arrow::RecordBatch& batch);

}  // namespace parka
