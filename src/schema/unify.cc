#include "schema/unify.h"

#include <arrow/type.h>

#include "schema/column_names.h"

namespace parka {
namespace {

using arrow::Type;

TypePtr UnifyStructs(const arrow::DataType& first, const arrow::DataType& second) {
  arrow::FieldVector fields = first.fields();
  const NameIndex names(fields);
  for (const auto& field : second.fields()) {
    const int index = names.Find(field->name());
    if (index < 0) {
      fields.push_back(field);
    } else {
      fields[index] = fields[index]->WithType(UnifyTypes(fields[index]->type(), field->type()));
    }
  }
  return arrow::struct_(fields);
}

}  // namespace

TypePtr UnifyTypes(const TypePtr& first, const TypePtr& second) {
  if (first->id() == Type::NA) return second;
  if (first->Equals(*second)) return first;
  if (first->id() == Type::STRUCT && second->id() == Type::STRUCT)
    return UnifyStructs(*first, *second);
  if (first->id() == Type::LIST && second->id() == Type::LIST) {
    return arrow::list(UnifyTypes(first->field(0)->type(), second->field(0)->type()));
  }
  if (first->id() == Type::MAP && second->id() == Type::MAP) {
    const TypePtr entries = UnifyTypes(first->field(0)->type(), second->field(0)->type());
    if (entries->num_fields() == 2)
      return arrow::map(entries->field(0)->type(), entries->field(1)->type());
  }
  const auto merged = arrow::field("", first)->MergeWith(arrow::field("", second),
                                                         arrow::Field::MergeOptions::Permissive());
  if (merged.ok()) return (*merged)->type();
  const bool adds_time = first->id() == Type::DATE32 && second->id() == Type::TIMESTAMP;
  return second->id() == Type::STRING || adds_time ? second : first;
}

}  // namespace parka
