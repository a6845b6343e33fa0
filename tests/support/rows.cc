#include "support/rows.h"

#include <algorithm>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/text.h"

namespace parka::test {

BatchPtr BatchOf(const arrow::FieldVector& columns, std::string_view rows) {
  return Check(arrow::RecordBatch::FromStructArray(ArrayOf(arrow::struct_(columns), rows)));
}

ArrayPtr ArrayOf(const TypePtr& type, std::string_view values) {
  return Check(arrow::json::ArrayFromJSONString(type, values));
}

std::string Format(const std::shared_ptr<arrow::RecordBatchReader>& rows, OutputFormat format) {
  const auto out = Check(arrow::io::BufferOutputStream::Create());
  WriteRows(*rows, format, out);
  return Check(out->Finish())->ToString();
}

std::string Format(const BatchPtr& rows, OutputFormat format) {
  return Format(ToReader(rows->schema(), StreamOf({rows})), format);
}

Lines SortedLines(std::string_view text) {
  Lines lines = Split(text, '\n');
  std::erase(lines, "");
  std::ranges::sort(lines);
  return lines;
}

Lines RowsOf(const std::shared_ptr<arrow::RecordBatchReader>& rows) {
  const std::string csv = Format(rows, OutputFormat::kRawCsv);
  return SortedLines(csv.substr(csv.find('\n') + 1));
}

std::string ErrorOf(ErrorKind kind, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != kind) throw;
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace parka::test
