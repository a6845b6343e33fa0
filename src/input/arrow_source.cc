#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>

#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include "base/fail.h"
#include "input/spool.h"
#include "input/typed_source.h"

namespace parka {
namespace {

using namespace std::string_view_literals;

std::int64_t BytesOf(const arrow::RecordBatch& batch) {
  const auto referenced = arrow::util::ReferencedBufferSize(batch);
  return referenced.ok() ? *referenced : arrow::util::TotalBufferSize(batch);
}

std::vector<BatchPtr> CheckAndSlice(const arrow::RecordBatch& batch) {
  Check(batch.ValidateFull());
  const std::int64_t rows = RowsPerBatch(batch.num_rows(), BytesOf(batch));
  std::vector<BatchPtr> slices;
  for (std::int64_t offset = 0; offset < batch.num_rows(); offset += rows)
    slices.push_back(batch.Slice(offset, rows));
  return slices;
}

class BatchSource final : public TypedSource {
 public:
  BatchSource(std::string name, SchemaPtr schema, std::vector<BatchPtr> slices)
      : TypedSource(std::move(name), std::move(schema)), slices_(std::move(slices)) {
    for (const BatchPtr& slice : slices_) AddPart(slice->num_rows(), kBatchBytes);
  }

 private:
  void Decode(std::size_t part, const arrow::Schema& /*wanted*/,
              const TakeDecoded& take) const override {
    take(slices_[part], {});
  }

  std::vector<BatchPtr> slices_;
};

std::pair<SchemaPtr, BatchStream> OpenIpc(const InputFile& file) {
  arrow::ipc::IpcReadOptions options;
  options.use_threads = false;
  if (file.Read(0, 1) == "A") {
    const auto reader = Check(arrow::ipc::RecordBatchFileReader::Open(file.Open(), options));
    return {reader->schema(), [reader, next = 0]() mutable {
              return next < reader->num_record_batches() ? Check(reader->ReadRecordBatch(next++))
                                                         : nullptr;
            }};
  }
  // A stream that stops between two batches would otherwise pass for a whole one.
  constexpr std::string_view kEndOfStream = "\xFF\xFF\xFF\xFF\0\0\0\0"sv;
  if (file.Read(std::max<std::int64_t>(0, file.size() - std::ssize(kEndOfStream)),
                std::ssize(kEndOfStream)) != kEndOfStream) {
    Fail(ErrorKind::kBadInput, "the Arrow stream is truncated");
  }
  const auto bytes = file.Open();
  const auto reader = Check(arrow::ipc::RecordBatchStreamReader::Open(bytes, options));
  return {reader->schema(), [reader, bytes] {
            BatchPtr batch = Check(reader->Next());
            if (!batch && Check(bytes->Tell()) < Check(bytes->GetSize()))
              Fail(ErrorKind::kBadInput, "more follows the end of the Arrow stream");
            return batch;
          }};
}

// One part, since a batch may need the dictionaries before it, and takes no work to decode.
class IpcSource final : public TypedSource {
 public:
  explicit IpcSource(const InputFile& file)
      : TypedSource(file.name(), OpenIpc(file).first), file_(file) {
    constexpr std::int64_t kLikelyCompression = 16;
    AddPart(0, file.size() * kLikelyCompression);
  }

 private:
  void Decode(std::size_t /*part*/, const arrow::Schema& /*wanted*/,
              const TakeDecoded& take) const override {
    const BatchStream batches = OpenIpc(file_).second;
    while (const BatchPtr batch = batches()) {
      for (const BatchPtr& slice : CheckAndSlice(*batch)) take(slice, {});
    }
  }

  InputFile file_;
};

}  // namespace

SourcePtr OpenArrowSource(const InputFile& file) { return std::make_shared<IpcSource>(file); }

SourcePtr OpenBatchSource(std::string name, const SchemaPtr& schema,
                          const std::vector<BatchPtr>& batches) {
  std::vector<BatchPtr> slices;
  for (const BatchPtr& batch : batches) {
    if (!batch->schema()->Equals(*schema))
      Fail(ErrorKind::kBadInput, "a batch has another schema than its stream");
    slices.append_range(CheckAndSlice(*batch));
  }
  return std::make_shared<BatchSource>(std::move(name), schema, std::move(slices));
}

SourcePtr OpenReaderSource(const std::string& name, arrow::RecordBatchReader& reader) {
  constexpr std::int64_t kMostHeldBytes = 32 << 20;
  std::vector<BatchPtr> held;
  for (std::int64_t bytes = 0; bytes <= kMostHeldBytes; bytes += BytesOf(*held.back())) {
    BatchPtr batch = Check(reader.Next());
    if (!batch) return OpenBatchSource(name, reader.schema(), held);
    Check(batch->Validate());
    held.push_back(std::move(batch));
  }

  const auto spool = std::make_shared<Spool>();
  const auto writer = Check(arrow::ipc::MakeStreamWriter(spool->Writer(), reader.schema()));
  const auto write = [&](const BatchPtr& batch) {
    for (const BatchPtr& slice : CheckAndSlice(*batch)) Check(writer->WriteRecordBatch(*slice));
  };
  std::ranges::for_each(std::exchange(held, {}), write);
  while (const BatchPtr batch = Check(reader.Next())) write(batch);
  Check(writer->Close());
  return OpenArrowSource(InputFile(name, spool));
}

}  // namespace parka
