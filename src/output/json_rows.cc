#include "output/json_rows.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "schema/value_text.h"

namespace parka {

JsonRows::JsonRows(const arrow::RecordBatch& rows) : columns_(ViewColumns(rows)) {
  for (const auto& field : rows.schema()->fields()) {
    is_integer_.push_back(field->type()->id() == arrow::Type::DECIMAL128 && field->metadata() &&
                          field->metadata()->Contains(kIsIntegerKey));
    labels_.emplace_back(labels_.empty() ? "" : ",");
    AppendJsonString(field->name(), labels_.back());
    labels_.back() += ':';
  }
}

void JsonRows::Append(std::int64_t row, std::string& out) const {
  out += '{';
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    (is_integer_[i] && !columns_[i].IsNull(row) ? AppendText : AppendJson)(columns_[i], row,
                                                                           out += labels_[i]);
  }
  out += '}';
}

}  // namespace parka
