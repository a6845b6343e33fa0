#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <arrow/type_fwd.h>

namespace parka {

class Source;

// Settles what a file leaves open.
struct InputOptions {};

// The rows of a write, in order: of two rows that tie, the later one wins.
class Input {
 public:
  // Parquet, Arrow, CSV or JSON Lines files, folders of them, or "-" for standard input.
  static Input FromFiles(const std::vector<std::string>& paths, const InputOptions& options = {});

  // Reads the stream to its end.
  static Input FromReader(arrow::RecordBatchReader& reader);
  static Input FromBatch(const std::shared_ptr<arrow::RecordBatch>& batch);

  const std::vector<std::shared_ptr<const Source>>& sources() const { return sources_; }

  // The columns that folders such as city=oslo gave the files in them, outermost first.
  std::vector<std::string> FolderColumns() const;

 private:
  explicit Input(std::vector<std::shared_ptr<const Source>> sources)
      : sources_(std::move(sources)) {}

  std::vector<std::shared_ptr<const Source>> sources_;
};

}  // namespace parka
