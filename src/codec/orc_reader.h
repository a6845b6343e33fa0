#pragma once

#include <memory>

#include <arrow/io/type_fwd.h>

#include "codec/columnar_file.h"

namespace parka {

// A stripe counts as a row group.
std::unique_ptr<ColumnarFile> OpenOrc(const std::shared_ptr<arrow::io::RandomAccessFile>& file);

}  // namespace parka
