#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "base/batches.h"
#include "schema/avro_type.h"

namespace parka {

// The content of an Avro data block.
BufferPtr EncodeAvroBlock(const AvroType& record, const arrow::RecordBatch& rows);

// The bare Avro datum of each record.
std::vector<std::string_view> SplitAvroBlock(std::string_view content);
BufferPtr JoinAvroBlock(std::span<const std::string_view> records);

// Those of the block's columns that `wanted` names, as the types they were written with.
void DecodeAvroBlock(std::string_view content, const AvroType& record, const arrow::Schema& wanted,
                     const std::function<void(const BatchPtr&)>& take);
std::vector<BatchPtr> DecodeAvroBlock(std::string_view content, const AvroType& record,
                                      const arrow::Schema& wanted);

// The content of a delete block. `ordering` is stored as a long if `as_long`, else as an int: Java
// cannot read the slice unless that is the ordering column's own type. A null makes the delete
// unconditional.
BufferPtr EncodeDeleteBlock(const arrow::StringArray& keys, const arrow::Int64Array& ordering,
                            bool as_long, std::string_view partition);

// A column of keys, then a column for each ordering type, null where the delete is unconditional.
std::vector<ArrayPtr> DecodeDeleteBlock(std::string_view content,
                                        const std::vector<TypePtr>& ordering);

}  // namespace parka
