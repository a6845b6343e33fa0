#include "output/text_types.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>

#include "base/fail.h"
#include "schema/column_builder.h"
#include "schema/value_text.h"

namespace parka {
namespace {

using arrow::Type;

// The type that holds the same values and that AppendText() knows; null if there is none.
TypePtr NearestType(const TypePtr& type) {
  switch (type->id()) {
    case Type::INT8:
    case Type::INT16:
    case Type::UINT8:
    case Type::UINT16:
    case Type::UINT32:
      return arrow::int64();
    case Type::UINT64:
      return arrow::decimal128(20, 0);
    case Type::DICTIONARY:
      return static_cast<const arrow::DictionaryType&>(*type).value_type();
    case Type::LARGE_LIST:
    case Type::FIXED_SIZE_LIST:
      return arrow::list(type->field(0));
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
      return arrow::binary();
    case Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(*type);
      if (timestamp.unit() == arrow::TimeUnit::SECOND)
        return arrow::timestamp(arrow::TimeUnit::MICRO, timestamp.timezone());
      return timestamp.unit() == arrow::TimeUnit::NANO ? nullptr : type;
    }
    case Type::TIME32:
    case Type::TIME64: {
      const auto unit = static_cast<const arrow::TimeType&>(*type).unit();
      return unit == arrow::TimeUnit::MILLI || unit == arrow::TimeUnit::MICRO ? type : nullptr;
    }
    default: {
      constexpr std::array kKnown = {
          Type::NA,     Type::BOOL,   Type::INT32,      Type::INT64,  Type::FLOAT,
          Type::DOUBLE, Type::STRING, Type::BINARY,     Type::DATE32, Type::FIXED_SIZE_BINARY,
          Type::LIST,   Type::MAP,    Type::DECIMAL128, Type::STRUCT};
      return std::ranges::contains(kKnown, type->id()) ? type : nullptr;
    }
  }
}

std::string TextOf(const arrow::Scalar& value) {
  if (value.type->id() != Type::INTERVAL_MONTH_DAY_NANO) {
    std::string text = value.ToString();
    if (value.type->id() == Type::TIMESTAMP) std::ranges::replace(text, ' ', 'T');
    return text;
  }
  const auto interval = static_cast<const arrow::MonthDayNanoIntervalScalar&>(value).value;
  return std::format("P{}M{}DT{}S", interval.months, interval.days,
                     static_cast<double>(interval.nanoseconds) / 1e9);
}

ArrayPtr AsText(const arrow::Array& values) {
  ColumnBuilder texts(arrow::utf8());
  for (std::int64_t row = 0; row < values.length(); ++row) {
    values.IsNull(row) ? texts.AppendNull()
                       : texts.AppendBytes(TextOf(*Check(values.GetScalar(row))));
  }
  return texts.Finish();
}

ArrayPtr Convert(const ArrayPtr& values) {
  if (values->type_id() == Type::EXTENSION)
    return Convert(static_cast<const arrow::ExtensionArray&>(*values).storage());
  const TypePtr nearest = NearestType(values->type());
  if (!nearest) return AsText(*values);
  if (nearest != values->type()) return Convert(Check(arrow::compute::Cast(*values, nearest)));
  if (values->num_fields() == 0) return values;

  const auto data = values->data()->Copy();
  arrow::FieldVector fields;
  for (auto& child : data->child_data) {
    child = Convert(arrow::MakeArray(child))->data();
    fields.push_back(nearest->field(static_cast<int>(fields.size()))->WithType(child->type));
  }
  if (nearest->id() == Type::STRUCT) data->type = arrow::struct_(fields);
  if (nearest->id() == Type::LIST) data->type = arrow::list(fields[0]);
  if (nearest->id() == Type::MAP) data->type = std::make_shared<arrow::MapType>(fields[0]);
  return arrow::MakeArray(data);
}

}  // namespace

BatchPtr WithTextTypes(const arrow::RecordBatch& batch) {
  arrow::FieldVector fields = batch.schema()->fields();
  arrow::ArrayVector columns = batch.columns();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i]->type_id() == Type::UINT64)
      fields[i] = fields[i]->WithMetadata(arrow::key_value_metadata({kIsIntegerKey}, {"true"}));
    columns[i] = Convert(columns[i]);
    fields[i] = fields[i]->WithType(columns[i]->type());
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch.num_rows(),
                                  std::move(columns));
}

}  // namespace parka
