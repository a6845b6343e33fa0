#pragma once

#include <cstdint>
#include <memory>

#include <arrow/io/type_fwd.h>

#include "codec/columnar_file.h"

namespace parka {

// With a `buffer_bytes`, each column is read that much at a time, and not a row group at once.
std::unique_ptr<ColumnarFile> OpenParquet(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                          std::int64_t batch_rows = 32 << 10,
                                          std::int64_t buffer_bytes = 0);

}  // namespace parka
