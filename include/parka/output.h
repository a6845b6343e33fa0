#pragma once

#include <cstdint>
#include <memory>

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include "parka/runtime.h"

namespace parka {

enum class OutputFormat : std::uint8_t {
  kTable,
  kCsv,     // Text that a spreadsheet would run as a formula gets a leading apostrophe.
  kRawCsv,  // Text is left as it is.
  kJsonLines,
  kParquet,
  kArrow,  // The IPC stream format.
};

// Streams the rows to `out`, which stays open.
void WriteRows(arrow::RecordBatchReader& rows, OutputFormat format,
               const std::shared_ptr<arrow::io::OutputStream>& out, const Runtime& runtime = {});

}  // namespace parka
