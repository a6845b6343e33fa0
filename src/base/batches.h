#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <arrow/type_fwd.h>

namespace parka {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using BufferPtr = std::shared_ptr<arrow::Buffer>;
using SchemaPtr = std::shared_ptr<arrow::Schema>;
using TypePtr = std::shared_ptr<arrow::DataType>;

// Gives the next batch on each call, and null at the end.
using BatchStream = std::function<BatchPtr()>;

// The reader reports what the stream throws as a Status.
std::shared_ptr<arrow::RecordBatchReader> ToReader(SchemaPtr schema, BatchStream stream);

BatchStream StreamOf(std::vector<BatchPtr> batches);
std::vector<BatchPtr> Drain(const BatchStream& stream);

}  // namespace parka
