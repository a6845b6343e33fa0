#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "base/text.h"
#include "codec/parquet_reader.h"
#include "input/input_file.h"

namespace parka {
namespace {

constexpr std::int64_t kBatchRows = 64 << 10;

// Input that brings its own schema.
class TypedSource final : public Source {
 public:
  using ReadPart = std::function<BatchStream(std::size_t part, const arrow::Schema& wanted)>;

  TypedSource(std::string name, SchemaPtr schema, std::vector<std::int64_t> first_rows,
              ReadPart read)
      : name_(std::move(name)),
        schema_(std::move(schema)),
        first_rows_(std::move(first_rows)),
        read_(std::move(read)) {
    RequireDistinctNames(schema_->field_names());
  }

  SchemaPtr InferSchema(const TypeHints& /*hints*/, Executor& /*executor*/) const override {
    return schema_;
  }
  bool declares_types() const override { return true; }
  std::size_t parts() const override { return first_rows_.size(); }
  std::string name() const override { return name_; }

  void Read(std::size_t part, const ReadRequest& request,
            const std::function<void(const BatchPtr&)>& take) const override {
    for (const auto& field : schema_->fields()) MatchColumn(request, field->name());
    const BatchStream batches = read_(part, *request.columns);
    while (const BatchPtr batch = batches()) take(batch);
  }

  std::string Locate(std::size_t part, std::int64_t row) const override {
    return std::format("row {}", first_rows_[part] + row + 1);
  }

 private:
  std::string name_;
  SchemaPtr schema_;
  std::vector<std::int64_t> first_rows_;
  ReadPart read_;
};

std::shared_ptr<const ColumnarFile> OpenFooter(const InputFile& file) {
  try {
    return OpenParquet(file.Open(), kBatchRows);
  } catch (const std::exception& error) {
    if (const auto* ours = dynamic_cast<const Error*>(&error);
        ours != nullptr && ours->kind() == ErrorKind::kIo)
      throw;
    Fail(ErrorKind::kBadInput, "the file is truncated, or is not Parquet ({})", error.what());
  }
}

}  // namespace

SourcePtr OpenParquetSource(InputFile file) {
  std::shared_ptr<const ColumnarFile> parquet = OpenFooter(file);
  const SchemaPtr schema = parquet->schema();
  std::vector<std::int64_t> first_rows;
  for (const RowRange& group : parquet->row_groups()) first_rows.push_back(group.begin);
  // A long footer is worth a descriptor; many short ones would use them all up.
  constexpr std::size_t kFewRowGroups = 8;
  if (first_rows.size() <= kFewRowGroups) parquet.reset();

  const std::string name = file.name();
  const auto read = [file = std::move(file), parquet](std::size_t part,
                                                      const arrow::Schema& wanted) {
    const auto opened = parquet ? parquet : OpenFooter(file);
    return opened->Read(opened->row_groups().at(part), wanted);
  };
  return std::make_shared<TypedSource>(name, schema, std::move(first_rows), read);
}

SourcePtr OpenArrowSource(const InputFile& file) {
  if (file.Read(0, 1) == "A") {
    const auto reader = Check(arrow::ipc::RecordBatchFileReader::Open(file.Open()));
    return OpenBatchSource(file.name(), reader->schema(), Check(reader->ToRecordBatches()));
  }
  // A stream that stops between two batches would otherwise pass for a whole one.
  using namespace std::string_view_literals;
  constexpr std::string_view kEndOfStream = "\xFF\xFF\xFF\xFF\0\0\0\0"sv;
  if (file.Read(std::max<std::int64_t>(0, file.size() - std::ssize(kEndOfStream)),
                std::ssize(kEndOfStream)) != kEndOfStream) {
    Fail(ErrorKind::kBadInput, "the Arrow stream is truncated");
  }
  const auto reader = Check(arrow::ipc::RecordBatchStreamReader::Open(file.Open()));
  return OpenBatchSource(file.name(), reader->schema(), Check(reader->ToRecordBatches()));
}

SourcePtr OpenBatchSource(std::string name, SchemaPtr schema, std::vector<BatchPtr> batches) {
  std::vector<BatchPtr> parts;
  std::vector<std::int64_t> first_rows;
  std::int64_t rows = 0;
  for (const BatchPtr& batch : batches) {
    Decoding(name, ErrorKind::kBadInput, [&] { Check(batch->ValidateFull()); });
    for (std::int64_t offset = 0; offset < batch->num_rows(); offset += kBatchRows) {
      parts.push_back(batch->Slice(offset, kBatchRows));
      first_rows.push_back(rows + offset);
    }
    rows += batch->num_rows();
  }
  const auto read = [parts = std::move(parts)](std::size_t part, const arrow::Schema& /*wanted*/) {
    return StreamOf({parts[part]});
  };
  return std::make_shared<TypedSource>(std::move(name), std::move(schema), std::move(first_rows),
                                       read);
}

}  // namespace parka
