#include "codec/log_content.h"

#include <variant>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>

#include "base/fail.h"
#include "codec/avro_rows.h"
#include "schema/value_parse.h"
#include "schema/value_text.h"

namespace parka {
namespace {

using arrow::Type;

constexpr std::int32_t kContentVersion = 3;
constexpr std::int64_t kBatchBytes = 8 << 20;

// The branches of a delete's ordering value. No schema is stored, so these numbers are the format.
enum Branch : std::uint8_t {
  kNone,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kDate,
  kDecimal,
  kTimeMicros,
  kTimestampMicros,
  kSeveral,  // Among several values, a local date instead.
  kBranchCount,
};

using Scalar =
    std::variant<std::monostate, bool, std::int64_t, double, std::string_view, arrow::Decimal128>;

Scalar ReadScalar(std::size_t branch, ByteCursor& in) {
  switch (branch) {
    case kNone:
      return {};
    case kBoolean:
      return in.LittleEndian<std::uint8_t>() != 0;
    case kFloat:
      return double{in.LittleEndian<float>()};
    case kDouble:
      return in.LittleEndian<double>();
    case kBytes:
    case kString:
      return in.AvroBytes();
    case kDecimal: {
      const arrow::Buffer bytes(in.AvroBytes());
      return Check(arrow::Decimal128::FromBigEndian(bytes.data(), static_cast<int>(bytes.size())));
    }
    default:
      return in.AvroLong();
  }
}

bool AppendScalar(const Scalar& value, ColumnBuilder& column) {
  constexpr int kDecimalScale = 15;
  const Type::type id = column.id();
  const auto* integer = std::get_if<std::int64_t>(&value);
  const auto* real = std::get_if<double>(&value);
  if (std::holds_alternative<std::monostate>(value)) {
    column.AppendNull();
  } else if (std::holds_alternative<bool>(value) && id == Type::BOOL) {
    column.AppendValue(std::get<bool>(value));
  } else if (integer != nullptr && (arrow::is_integer(id) || arrow::is_temporal(id))) {
    column.AppendInteger(*integer);
  } else if (integer != nullptr) {  // The column has been widened since.
    return AppendParsed(std::to_string(*integer), column);
  } else if (real != nullptr && arrow::is_floating(id)) {
    id == Type::FLOAT ? column.AppendValue(static_cast<float>(*real)) : column.AppendValue(*real);
  } else if (std::holds_alternative<std::string_view>(value) && arrow::is_binary_like(id)) {
    column.AppendBytes(std::get<std::string_view>(value));
  } else if (std::holds_alternative<arrow::Decimal128>(value) && id == Type::DECIMAL128) {
    return AppendParsed(std::get<arrow::Decimal128>(value).ToString(kDecimalScale), column);
  } else {
    return false;
  }
  return true;
}

// None for an unconditional delete, which has null or int 0.
void ReadOrdering(ByteCursor& in, std::vector<Scalar>& values) {
  values.clear();
  const std::size_t branch = in.AvroChoice(kBranchCount);
  if (branch != kSeveral) {
    const Scalar value = ReadScalar(branch, in);
    if (branch != kNone && (branch != kInt || std::get<std::int64_t>(value) != 0))
      values.push_back(value);
  } else if (in.AvroChoice(2) == 1) {
    in.AvroItems([&] { values.push_back(ReadScalar(in.AvroChoice(kBranchCount), in)); });
  }
}

void PutNullableString(std::string_view text, ByteSink& out) {
  PutAvroLong(1, out);
  PutAvroBytes(text, out);
}

}  // namespace

BufferPtr EncodeAvroBlock(const AvroType& record, const arrow::RecordBatch& rows) {
  const std::vector<ColumnView> columns = ViewColumns(rows);
  ByteSink out;
  ByteSink datum;
  PutInt32(kContentVersion, out);
  PutInt32(rows.num_rows(), out);
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    datum.Clear();
    EncodeAvroRow(record, columns, row, datum);
    PutInt32(std::ssize(datum), out);
    out.Append(datum.view());
  }
  return out.Finish();
}

std::vector<std::string_view> SplitAvroBlock(std::string_view content) {
  ByteCursor in(content);
  if (const auto version = in.BigEndian<std::int32_t>(); version < 1 || version > kContentVersion) {
    Fail(ErrorKind::kUnsupported, "an Avro log block has the unknown version {}", version);
  }
  std::vector<std::string_view> records;
  for (auto left = in.BigEndian<std::uint32_t>(); left > 0; --left) {
    records.push_back(in.Take(in.BigEndian<std::int32_t>()));
  }
  if (!in.empty()) FailOnBytes("a log block is longer than its records");
  return records;
}

BufferPtr JoinAvroBlock(std::span<const std::string_view> records) {
  ByteSink out;
  PutInt32(kContentVersion, out);
  PutInt32(std::ssize(records), out);
  for (const std::string_view record : records) {
    PutInt32(std::ssize(record), out);
    out.Append(record);
  }
  return out.Finish();
}

void DecodeAvroBlock(std::string_view content, const AvroType& record, const arrow::Schema& wanted,
                     const std::function<void(const BatchPtr&)>& take) {
  const std::vector<std::string_view> records = SplitAvroBlock(content);
  AvroRowDecoder decoder(record, wanted);
  std::int64_t batch_bytes = 0;
  for (const std::string_view& bytes : records) {
    ByteCursor datum(bytes);
    decoder.Decode(datum);
    if (!datum.empty()) FailOnBytes("a log record is longer than its fields");
    batch_bytes += std::ssize(bytes);
    if (&bytes == &records.back() || batch_bytes >= kBatchBytes) {
      take(decoder.TakeRows());
      batch_bytes = 0;
    }
  }
}

std::vector<BatchPtr> DecodeAvroBlock(std::string_view content, const AvroType& record,
                                      const arrow::Schema& wanted) {
  std::vector<BatchPtr> batches;
  DecodeAvroBlock(content, record, wanted,
                  [&](const BatchPtr& batch) { batches.push_back(batch); });
  return batches;
}

BufferPtr EncodeDeleteBlock(const arrow::StringArray& keys, const arrow::Int64Array& ordering,
                            bool as_long, std::string_view partition) {
  ByteSink list;
  if (keys.length() > 0) PutAvroLong(keys.length(), list);
  for (std::int64_t row = 0; row < keys.length(); ++row) {
    PutNullableString(keys.GetView(row), list);
    PutNullableString(partition, list);
    PutAvroLong(as_long && ordering.IsValid(row) ? kLong : kInt, list);
    PutAvroLong(ordering.IsValid(row) ? ordering.Value(row) : 0, list);
  }
  PutAvroLong(0, list);

  ByteSink out;
  PutInt32(kContentVersion, out);
  PutInt32(std::ssize(list), out);
  out.Append(list.view());
  return out.Finish();
}

std::vector<ArrayPtr> DecodeDeleteBlock(std::string_view content,
                                        const std::vector<TypePtr>& ordering) {
  ByteCursor outer(content);
  if (const auto version = outer.BigEndian<std::int32_t>(); version != kContentVersion) {
    Fail(ErrorKind::kUnsupported,
         "a delete block has version {}; versions 1 and 2 are Kryo objects, which compaction by "
         "Java Hudi removes",
         version);
  }
  ByteCursor in(outer.Take(outer.BigEndian<std::int32_t>()));
  std::vector<ColumnBuilder> columns;
  columns.emplace_back(arrow::utf8());
  for (const TypePtr& type : ordering) columns.emplace_back(type);

  std::vector<Scalar> values;
  in.AvroItems([&] {
    if (in.AvroChoice(2) == 0) FailOnBytes("a delete has no key");
    columns[0].AppendBytes(in.AvroBytes());
    if (in.AvroChoice(2) == 1) in.AvroBytes();  // The partition, which the file's folder gives.
    ReadOrdering(in, values);
    values.resize(ordering.size());
    for (std::size_t i = 0; i < ordering.size(); ++i) {
      if (AppendScalar(values[i], columns[i + 1])) continue;
      Fail(ErrorKind::kCorrupt, "a delete's ordering value is not a {}", TypeName(*ordering[i]));
    }
  });
  if (!in.empty() || !outer.empty()) FailOnBytes("a delete block is longer than its entries");

  std::vector<ArrayPtr> arrays;
  arrays.reserve(columns.size());
  for (ColumnBuilder& column : columns) arrays.push_back(column.Finish());
  return arrays;
}

}  // namespace parka
