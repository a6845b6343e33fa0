#include "base/batches.h"

#include <arrow/record_batch.h>

#include "base/fail.h"

namespace parka {
namespace {

class StreamReader final : public arrow::RecordBatchReader {
 public:
  StreamReader(SchemaPtr schema, BatchStream stream)
      : schema_(std::move(schema)), stream_(std::move(stream)) {}

  SchemaPtr schema() const override { return schema_; }

  // A failure sticks, or a caller that carried on would miss rows.
  arrow::Status ReadNext(BatchPtr* batch) override {
    try {
      *batch = status_.ok() ? stream_() : nullptr;
    } catch (const std::exception& error) {
      status_ = ToStatus(error);
    }
    return status_;
  }

 private:
  SchemaPtr schema_;
  BatchStream stream_;
  arrow::Status status_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> ToReader(SchemaPtr schema, BatchStream stream) {
  return std::make_shared<StreamReader>(std::move(schema), std::move(stream));
}

BatchStream StreamOf(std::vector<BatchPtr> batches) {
  return [batches = std::move(batches), next = std::size_t{0}]() mutable {
    return next < batches.size() ? std::move(batches[next++]) : nullptr;
  };
}

std::vector<BatchPtr> Drain(const BatchStream& stream) {
  std::vector<BatchPtr> batches;
  while (BatchPtr batch = stream()) batches.push_back(std::move(batch));
  return batches;
}

}  // namespace parka
