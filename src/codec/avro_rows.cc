#include "codec/avro_rows.h"

#include <algorithm>
#include <array>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>

#include "base/fail.h"

namespace parka {
namespace {

using Kind = AvroType::Kind;

// Two's complement, most significant byte first.
void PutDecimal(std::string_view little_endian, int size, ByteSink& out) {
  const char sign = (little_endian.back() & 0x80) != 0 ? '\xFF' : '\0';
  for (int i = size - 1; i >= 0; --i) {
    out.AppendValue(i < std::ssize(little_endian) ? little_endian[i] : sign);
  }
}

void Encode(const AvroType& type, const ColumnView& column, std::int64_t row, ByteSink& out);

void EncodeItems(const AvroType& type, const ColumnView& column, std::int64_t row, ByteSink& out) {
  const auto [begin, end] = column.Range(row);
  const ColumnView& items = column.children()[0];
  if (end > begin) PutAvroLong(end - begin, out);
  for (std::int32_t item = begin; item < end; ++item) {
    if (type.kind == Kind::kMap) PutAvroBytes(items.children()[0].Bytes(item), out);
    Encode(type.children[0], type.kind == Kind::kMap ? items.children()[1] : items, item, out);
  }
  PutAvroLong(0, out);
}

void Encode(const AvroType& type, const ColumnView& column, std::int64_t row, ByteSink& out) {
  switch (type.kind) {
    case Kind::kNull:
      break;
    case Kind::kUnion: {
      const int branch = (type.children[0].kind == Kind::kNull) == column.IsNull(row) ? 0 : 1;
      PutAvroLong(branch, out);
      Encode(type.children.at(branch), column, row, out);
      break;
    }
    case Kind::kBoolean:
      out.AppendValue(column.Bool(row));
      break;
    case Kind::kInt:
    case Kind::kLong:
      PutAvroLong(column.Integer(row), out);
      break;
    case Kind::kFloat:
    case Kind::kDouble:
    case Kind::kString:
    case Kind::kBytes:
    case Kind::kFixed: {
      const std::string_view bytes = column.Bytes(row);
      if (type.kind == Kind::kString || type.kind == Kind::kBytes)
        PutAvroLong(std::ssize(bytes), out);
      if (column.id() == arrow::Type::DECIMAL128) {
        PutDecimal(bytes, type.kind == Kind::kFixed ? type.size : static_cast<int>(bytes.size()),
                   out);
      } else {
        out.Append(bytes);
      }
      break;
    }
    case Kind::kEnum:
      PutAvroLong(std::ranges::find(type.symbols, column.Bytes(row)) - type.symbols.begin(), out);
      break;
    case Kind::kRecord:
      EncodeAvroRow(type, column.children(), row, out);
      break;
    case Kind::kArray:
    case Kind::kMap:
      EncodeItems(type, column, row, out);
      break;
  }
}

void Skip(const AvroType& type, ByteCursor& in) {
  switch (type.kind) {
    case Kind::kNull:
      break;
    case Kind::kUnion:
      Skip(type.children[in.AvroChoice(type.children.size())], in);
      break;
    case Kind::kBoolean:
    case Kind::kInt:
    case Kind::kLong:
    case Kind::kEnum:
      in.AvroLong();
      break;
    case Kind::kFloat:
    case Kind::kDouble:
      in.Take(type.kind == Kind::kFloat ? 4 : 8);
      break;
    case Kind::kString:
    case Kind::kBytes:
      in.AvroBytes();
      break;
    case Kind::kFixed:
      in.Take(type.size);
      break;
    case Kind::kRecord:
      for (const AvroType& field : type.children) Skip(field, in);
      break;
    case Kind::kArray:
    case Kind::kMap:
      in.AvroItems([&] {
        if (type.kind == Kind::kMap) in.AvroBytes();
        Skip(type.children[0], in);
      });
      break;
  }
}

void AppendBytesOrDecimal(std::string_view bytes, ColumnBuilder& column) {
  if (column.id() != arrow::Type::DECIMAL128) {
    column.AppendBytes(bytes);
    return;
  }
  if (bytes.empty()) FailOnBytes("a decimal has no bytes");
  std::array<char, sizeof(arrow::Decimal128)> value{};
  value.fill((bytes[0] & 0x80) != 0 ? '\xFF' : '\0');
  std::copy_n(bytes.rbegin(), std::min(bytes.size(), value.size()), value.begin());
  column.AppendValue(value);
}

void DecodeValue(const AvroType& type, ByteCursor& in, ColumnBuilder& column) {
  switch (type.kind) {
    case Kind::kNull:
      column.AppendNull();
      break;
    case Kind::kUnion:
      DecodeValue(type.children[in.AvroChoice(type.children.size())], in, column);
      break;
    case Kind::kBoolean:
      column.AppendValue(in.LittleEndian<std::uint8_t>() != 0);
      break;
    case Kind::kInt:
    case Kind::kLong:
      column.AppendInteger(in.AvroLong());
      break;
    case Kind::kFloat:
      column.AppendValue(in.LittleEndian<float>());
      break;
    case Kind::kDouble:
      column.AppendValue(in.LittleEndian<double>());
      break;
    case Kind::kString:
    case Kind::kBytes:
      AppendBytesOrDecimal(in.AvroBytes(), column);
      break;
    case Kind::kFixed:
      AppendBytesOrDecimal(in.Take(type.size), column);
      break;
    case Kind::kEnum:
      column.AppendBytes(type.symbols[in.AvroChoice(type.symbols.size())]);
      break;
    case Kind::kRecord:
      for (std::size_t i = 0; i < type.children.size(); ++i) {
        DecodeValue(type.children[i], in, column.children()[i]);
      }
      column.CloseStruct();
      break;
    case Kind::kArray:
      in.AvroItems([&] { DecodeValue(type.children[0], in, column.children()[0]); });
      column.CloseList();
      break;
    case Kind::kMap:
      in.AvroItems([&, &entries = column.children()[0]] {
        entries.children()[0].AppendBytes(in.AvroBytes());
        DecodeValue(type.children[0], in, entries.children()[1]);
        entries.CloseStruct();
      });
      column.CloseList();
      break;
  }
}

SchemaPtr WantedFields(const AvroType& record, const arrow::Schema& wanted,
                       std::vector<int>& column_of_field) {
  if (record.kind != Kind::kRecord) FailOnBytes("the Avro schema is not a record");
  arrow::FieldVector fields;
  for (const AvroType& field : record.children) {
    const bool is_wanted = wanted.GetFieldIndex(field.field_name) >= 0;
    column_of_field.push_back(is_wanted ? static_cast<int>(fields.size()) : -1);
    if (is_wanted) fields.push_back(ToArrowField(field.field_name, field));
  }
  return arrow::schema(std::move(fields));
}

}  // namespace

void EncodeAvroRow(const AvroType& record, std::span<const ColumnView> columns, std::int64_t row,
                   ByteSink& out) {
  for (std::size_t i = 0; i < columns.size(); ++i) Encode(record.children[i], columns[i], row, out);
}

AvroRowDecoder::AvroRowDecoder(const AvroType& record, const arrow::Schema& wanted)
    : record_(record),
      schema_(WantedFields(record, wanted, column_of_field_)),
      rows_(RowBuilder(*schema_)) {}

void AvroRowDecoder::Decode(ByteCursor& in) {
  for (std::size_t i = 0; i < column_of_field_.size(); ++i) {
    if (column_of_field_[i] < 0) {
      Skip(record_.children[i], in);
    } else {
      DecodeValue(record_.children[i], in, rows_.children()[column_of_field_[i]]);
    }
  }
  rows_.CloseStruct();
}

BatchPtr AvroRowDecoder::TakeRows() {
  BatchPtr batch = FinishRows(rows_);
  rows_ = RowBuilder(*schema_);
  // Avro has no checksum, and broken text or decimals must not travel further.
  if (const auto status = batch->ValidateFull(); !status.ok()) FailOnBytes(status.message());
  return batch;
}

}  // namespace parka
