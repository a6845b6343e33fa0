#include "input/relabel.h"

#include <memory>
#include <string>
#include <vector>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "base/text.h"
#include "schema/column_names.h"
#include "schema/limits.h"

namespace parka {
namespace {

using arrow::FieldVector;
using arrow::Type;

const TypePtr& Storage(const TypePtr& type) {
  return type->id() == Type::EXTENSION
             ? static_cast<const arrow::ExtensionType&>(*type).storage_type()
             : type;
}

// Other nested types, which no table can store, stay as they are.
TypePtr WithChildren(const TypePtr& type, const FieldVector& children) {
  switch (type->id()) {
    case Type::STRUCT:
      return arrow::struct_(children);
    case Type::LIST:
      return arrow::list(children[0]);
    case Type::LARGE_LIST:
      return arrow::large_list(children[0]);
    case Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(
          children[0], static_cast<const arrow::FixedSizeListType&>(*type).list_size());
    case Type::MAP:
      return Check(arrow::MapType::Make(children[0]));
    default:
      return type;
  }
}

class Renamer {
 public:
  FieldVector Fields(const FieldVector& fields, const FieldVector& table, int depth) {
    columns_ += std::ssize(fields);
    if (columns_ > kMaxColumns)
      Fail(ErrorKind::kBadInput, "there are more than {} columns", kMaxColumns);
    const std::vector<std::string> names = ToColumnNames(arrow::Schema(fields).field_names());
    const NameIndex known(table);
    FieldVector renamed;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (depth == 0) column_ = fields[i]->name();
      const int index = known.Find(names[i]);
      const TypePtr type =
          Within(fields[i]->type(), index < 0 ? arrow::null() : table[index]->type(), depth + 1);
      renamed.push_back(
          fields[i]->WithName(index < 0 ? names[i] : table[index]->name())->WithType(type));
    }
    return renamed;
  }

 private:
  TypePtr Within(const TypePtr& given, const TypePtr& table, int depth) {
    if (depth > kMaxNesting) {
      Fail(ErrorKind::kBadInput, "column {} nests deeper than {} levels", Quote(column_),
           kMaxNesting);
    }
    const TypePtr& type = Storage(given);
    if (type->num_fields() == 0) return given;
    if (type->id() == Type::STRUCT)
      return arrow::struct_(Fields(type->fields(), table->fields(), depth));
    const auto& item = type->field(0);
    if (type->id() != Type::MAP) {
      const TypePtr known = table->id() == Type::LIST ? table->field(0)->type() : arrow::null();
      return WithChildren(type, {item->WithType(Within(item->type(), known, depth + 1))});
    }
    const TypePtr known = table->id() == Type::MAP
                              ? static_cast<const arrow::MapType&>(*table).item_type()
                              : arrow::null();
    const auto& value = item->type()->field(1);
    return std::make_shared<arrow::MapType>(
        item->type()->field(0), value->WithType(Within(value->type(), known, depth + 1)));
  }

  std::int64_t columns_ = 0;
  std::string column_;
};

std::shared_ptr<arrow::ArrayData> RelabelData(const arrow::ArrayData& values, const TypePtr& type) {
  const auto copy = values.Copy();
  copy->type = type;
  for (int i = 0; i < type->num_fields(); ++i)
    copy->child_data[i] = RelabelData(*values.child_data[i], type->field(i)->type());
  return copy;
}

}  // namespace

FieldVector WithTableNames(const FieldVector& fields, const FieldVector& table) {
  return Renamer().Fields(fields, table, 0);
}

TypePtr MapLeaves(const TypePtr& type, const std::function<TypePtr(const TypePtr&)>& replace) {
  if (Storage(type)->num_fields() == 0) return replace(type);
  FieldVector children;
  for (const auto& field : Storage(type)->fields())
    children.push_back(field->WithType(MapLeaves(field->type(), replace)));
  return WithChildren(Storage(type), children);
}

ArrayPtr Relabel(const ArrayPtr& values, const TypePtr& type) {
  return values->type() == type ? values : arrow::MakeArray(RelabelData(*values->data(), type));
}

}  // namespace parka
