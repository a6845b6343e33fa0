#pragma once

#include <cstdint>
#include <memory>

#include <arrow/io/type_fwd.h>

#include "codec/columnar_file.h"

namespace parka {

std::unique_ptr<ColumnarFile> OpenParquet(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                          std::int64_t batch_rows = 32 << 10);

}  // namespace parka
