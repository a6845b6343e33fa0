#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include "codec/columnar_file.h"
#include "codec/properties.h"

namespace parka {

class Executor;
class ParquetAssembler;
struct ColumnEncoder;
struct ParquetChunk;

struct ParquetOptions {
  static constexpr std::int64_t kRowGroupRows = 128 << 10;
  static constexpr std::int64_t kRowGroupBytes = 64 << 20;

  arrow::Compression::type compression = arrow::Compression::ZSTD;
  std::int64_t memory_bytes = kRowGroupBytes;  // Row groups are smaller if they would take more.
  Executor* executor = nullptr;                // Lends threads, for a column each.
  std::string key_column;                      // Of strings. It gets small pages.
  Properties constants;  // The values of string columns that the batches do not have.
};

// Whether a ParquetWriter made it for a key column, and so with small pages and their index.
bool HasOwnLayout(const ColumnarFile& file);

// Writes only what Java Hudi can both read and rewrite: lists with three levels and elements named
// "element", and decimals as fixed-length bytes.
class ParquetWriter {
 public:
  ParquetWriter(const SchemaPtr& schema, std::shared_ptr<arrow::io::OutputStream> out,
                ParquetOptions options = {});
  ParquetWriter(const ParquetWriter&) = delete;
  ParquetWriter& operator=(const ParquetWriter&) = delete;
  ~ParquetWriter();

  void Write(const BatchPtr& batch);

  // Whether it was written like this file, so that its bytes can be copied.
  bool CanPatch(const ColumnarFile& from) const;

  // Writes a row group of `from`, with `replacements` at `positions`, which ascend. Each must have
  // the key of the row that it replaces.
  void WritePatched(const ColumnarFile& from, const RowRange& group,
                    std::span<const std::int64_t> positions, const BatchPtr& replacements);

  // Ends the row group, and adds bytes that readers pass over. Returns where they begin.
  std::int64_t AddAside(std::string_view bytes);

  void Finish(Properties footer = {});

 private:
  struct Column;
  using Chunks = std::vector<ParquetChunk>;

  void Flush();

  // `encode` is not called for a constant, and gives no chunks for a twin of the key column.
  void WriteGroup(std::int64_t rows, const std::function<Chunks(const Column&)>& encode);
  bool MayBeTwin(const Column& column) const;

  ParquetOptions options_;
  std::unique_ptr<ParquetAssembler> file_;
  std::vector<Column> columns_;
  const Column* key_ = nullptr;
  std::vector<BatchPtr> pending_;
  std::int64_t pending_rows_ = 0;
  std::int64_t pending_bytes_ = 0;
};

}  // namespace parka
