#include "write/source.h"

#include <algorithm>
#include <array>
#include <format>
#include <optional>

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/base64.h>

#include "base/fail.h"
#include "base/text.h"
#include "schema/column_error.h"
#include "schema/column_names.h"
#include "schema/table_schema.h"
#include "schema/value_text.h"

namespace parka {
namespace {

using arrow::Type;

void AppendScalar(const arrow::Scalar& value, std::string& out);

void AppendObject(const arrow::FieldVector& fields, const arrow::ScalarVector& values,
                  std::string& out) {
  out += '{';
  for (std::size_t i = 0; i < fields.size(); ++i) {
    AppendJsonString(fields[i]->name(), out += i > 0 ? "," : "");
    AppendScalar(*values[i], out += ':');
  }
  out += '}';
}

void AppendItems(const arrow::Array& items, bool is_map, std::string& out) {
  out += is_map ? '{' : '[';
  for (std::int64_t i = 0; i < items.length(); ++i) {
    if (i > 0) out += ',';
    const auto item = Check(items.GetScalar(i));
    if (is_map) {
      const arrow::ScalarVector& entry = static_cast<const arrow::StructScalar&>(*item).value;
      AppendJsonString(entry[0]->ToString(), out);
      AppendScalar(*entry[1], out += ':');
    } else {
      AppendScalar(*item, out);
    }
  }
  out += is_map ? '}' : ']';
}

void AppendScalar(const arrow::Scalar& value, std::string& out) {
  const Type::type id = value.type->id();
  if (!value.is_valid) {
    out += "null";
  } else if (id == Type::STRUCT) {
    AppendObject(value.type->fields(), static_cast<const arrow::StructScalar&>(value).value, out);
  } else if (arrow::is_list_like(id)) {
    AppendItems(*static_cast<const arrow::BaseListScalar&>(value).value, id == Type::MAP, out);
  } else if (id == Type::DICTIONARY) {
    AppendScalar(*Check(static_cast<const arrow::DictionaryScalar&>(value).GetEncodedValue()), out);
  } else if (id == Type::BINARY || id == Type::LARGE_BINARY || id == Type::BINARY_VIEW ||
             id == Type::FIXED_SIZE_BINARY) {
    const std::string_view bytes = static_cast<const arrow::BaseBinaryScalar&>(value).view();
    AppendJsonString(arrow::util::base64_encode(bytes), out);
  } else {
    const std::string text = value.ToString();
    const bool is_bare = id == Type::BOOL || (arrow::is_numeric(id) && !text.contains('n'));
    is_bare ? void(out += text) : AppendJsonString(text, out);  // JSON has no nan or inf.
  }
}

}  // namespace

bool NamesColumn(std::span<const std::string> paths, std::string_view column) {
  return std::ranges::contains(paths, ComparableName(column), ComparableName);
}

void ReadRequest::Refuse(BadRow bad) const {
  if (!set_aside) FailAtRow(bad.row, "{}", bad.reason);
  set_aside(std::move(bad));
}

void AtPart(const Source& source, std::size_t part, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    const std::optional<std::int64_t> row = error.row();
    Fail(error.kind() == ErrorKind::kIo ? ErrorKind::kIo : ErrorKind::kBadInput, "{}{}: {}",
         source.name(), row ? ", " + source.Locate(part, std::array{*row}).at(0).place : "",
         error.what());
  } catch (const std::exception& error) {
    Fail(ErrorKind::kBadInput, "{}: {}", source.name(), error.what());
  }
}

int MatchColumn(const ReadRequest& request, const NameIndex& names, std::string_view name) {
  const int index = names.Find(name);
  if (index < 0 && !request.skips_other_columns && !IsMetaColumn(ToColumnName(name))) {
    throw ColumnError(std::format("the table has no column {}.{}", Quote(name),
                                  Suggest(name, request.columns->field_names())));
  }
  return index;
}

std::string RowAsJson(const arrow::RecordBatch& batch, std::int64_t row) {
  arrow::ScalarVector values;
  for (const ArrayPtr& column : batch.columns()) values.push_back(Check(column->GetScalar(row)));
  std::string json;
  AppendObject(batch.schema()->fields(), values, json);
  return json;
}

BatchPtr WithoutRows(const arrow::RecordBatch& batch, std::span<const std::int64_t> rows) {
  arrow::ArrayVector columns;
  for (const ArrayPtr& column : batch.columns()) {
    arrow::ArrayVector stretches;
    std::int64_t begin = 0;
    for (const std::int64_t row : rows) {
      if (row > begin) stretches.push_back(column->Slice(begin, row - begin));
      begin = row + 1;
    }
    stretches.push_back(column->Slice(begin));
    columns.push_back(Check(arrow::Concatenate(stretches)));
  }
  return arrow::RecordBatch::Make(batch.schema(), batch.num_rows() - std::ssize(rows),
                                  std::move(columns));
}

}  // namespace parka
