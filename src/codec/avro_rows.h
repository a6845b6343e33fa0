#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/batches.h"
#include "codec/bytes.h"
#include "schema/avro_type.h"
#include "schema/column_builder.h"
#include "schema/column_view.h"

namespace parka {

// Appends one bare Avro datum. The columns have the types that ToArrowSchema(record) gives.
void EncodeAvroRow(const AvroType& record, std::span<const ColumnView> columns, std::int64_t row,
                   ByteSink& out);

// Decodes bare Avro records straight into Arrow buffers.
class AvroRowDecoder {
 public:
  // Decodes the fields that `wanted` names, as the types they were written with, and skips the
  // others. `record` must outlive the decoder.
  AvroRowDecoder(const AvroType& record, const arrow::Schema& wanted);

  void Decode(ByteCursor& in);

  // The rows since the last call.
  BatchPtr TakeRows();

 private:
  const AvroType& record_;
  std::vector<int> column_of_field_;  // -1 for a skipped field.
  SchemaPtr schema_;
  ColumnBuilder rows_;
};

}  // namespace parka
