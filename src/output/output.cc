#include "parka/output.h"

#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "codec/parquet_writer.h"
#include "output/text_rows.h"
#include "output/text_table.h"
#include "output/text_types.h"

namespace parka {
namespace {

using Out = std::shared_ptr<arrow::io::OutputStream>;

// Formatting costs more than reading, so it runs on all threads.
void WriteText(const BatchStream& rows,
               const std::function<std::string(const arrow::RecordBatch&)>& format, const Out& out,
               Executor& executor) {
  ReadAhead<std::string> texts(executor);
  while (const BatchPtr batch = rows()) {
    texts.Push([&format, batch] { return format(*WithTextTypes(*batch)); });
    if (texts.full()) Check(out->Write(texts.Pop()));
  }
  while (!texts.empty()) Check(out->Write(texts.Pop()));
}

void WriteTable(const arrow::Schema& schema, const BatchStream& rows, const Out& out) {
  TextTable table(schema);
  while (const BatchPtr batch = rows()) Check(out->Write(table.Add(*WithTextTypes(*batch))));
  Check(out->Write(table.Finish()));
}

void WriteParquet(const SchemaPtr& schema, const BatchStream& rows, const Out& out) {
  ParquetWriter writer(schema, out);
  while (const BatchPtr batch = rows()) writer.Write(batch);
  writer.Finish();
}

void WriteArrow(const SchemaPtr& schema, const BatchStream& rows, const Out& out) {
  const auto writer = Check(arrow::ipc::MakeStreamWriter(out, schema));
  while (const BatchPtr batch = rows()) Check(writer->WriteRecordBatch(*batch));
  Check(writer->Close());
}

}  // namespace

void WriteRows(arrow::RecordBatchReader& rows, OutputFormat format, const Out& out,
               const Runtime& runtime) {
  const SchemaPtr schema = rows.schema();
  const BatchStream stream = [&] { return Check(rows.Next()); };
  switch (format) {
    case OutputFormat::kTable:
      WriteTable(*schema, stream, out);
      break;
    case OutputFormat::kCsv:
    case OutputFormat::kRawCsv:
      Check(out->Write(FormatCsvHeader(*schema)));
      WriteText(
          stream, [&](const auto& batch) { return FormatCsv(batch, format == OutputFormat::kCsv); },
          out, *runtime.executor);
      break;
    case OutputFormat::kJsonLines:
      WriteText(stream, FormatJsonLines, out, *runtime.executor);
      break;
    case OutputFormat::kParquet:
      WriteParquet(schema, stream, out);
      break;
    case OutputFormat::kArrow:
      WriteArrow(schema, stream, out);
      break;
  }
}

}  // namespace parka
