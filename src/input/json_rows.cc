#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "input/json_cursor.h"
#include "schema/value_parse.h"
#include "schema/value_text.h"

namespace parka {
namespace {

using arrow::Type;
using ondemand::json_type;

void AppendValue(ondemand::value& value, ColumnBuilder& column);

// find(name) gives a field's index, or -1 to skip it. `had`, if given, is told which were there.
template <typename Find>
void AppendFields(ondemand::value& object, ColumnBuilder& record, const Find& find,
                  std::vector<bool>* had = nullptr) {
  std::vector<ColumnBuilder>& columns = record.children();
  const arrow::FieldVector& fields = record.type().fields();
  int expected = 0;  // Rows mostly list their fields in the same order.
  for (ondemand::field field : object.get_object()) {
    const std::string_view name = field.unescaped_key();
    const int index = expected < std::ssize(fields) && fields[expected]->name() == name
                          ? expected
                          : find(std::string(name));
    if (index < 0) continue;
    try {
      if (columns[index].length() > record.length())
        Fail(ErrorKind::kBadInput, "the object has it twice");
      AppendValue(field.value(), columns[index]);
    } catch (const Error& error) {
      Fail(ErrorKind::kBadInput, "{} {}: {}", had != nullptr ? "column" : "field", Quote(name),
           error.what());
    }
    expected = index + 1;
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool was_there = columns[i].length() > record.length();
    if (had != nullptr) (*had)[i] = was_there;
    if (!was_there) columns[i].AppendNull();
  }
  record.CloseStruct();
}

void AppendObject(ondemand::value& object, ColumnBuilder& column) {
  if (column.id() == Type::STRUCT) {
    AppendFields(object, column, [&](const std::string& name) {
      const int index = static_cast<const arrow::StructType&>(column.type()).GetFieldIndex(name);
      if (index < 0)
        Fail(ErrorKind::kBadInput, "the table's {} has no field {}", TypeName(column.type()),
             Quote(name));
      return index;
    });
    return;
  }
  if (column.id() != Type::MAP) FailOnValue("an object", column);
  ColumnBuilder& entries = column.children()[0];
  for (ondemand::field field : object.get_object()) {
    entries.children()[0].AppendBytes(field.unescaped_key());
    AppendValue(field.value(), entries.children()[1]);
    entries.CloseStruct();
  }
  column.CloseList();
}

// The schema bounds the depth, since a value that it does not expect is refused unread.
void AppendValue(ondemand::value& value, ColumnBuilder& column) {
  switch (value.type()) {
    case json_type::null:
      RequireNull(value);
      column.AppendNull();
      break;
    case json_type::object:
      AppendObject(value, column);
      break;
    case json_type::array:
      if (column.id() != Type::LIST) FailOnValue("an array", column);
      for (ondemand::value item : value.get_array()) AppendValue(item, column.children()[0]);
      column.CloseList();
      break;
    case json_type::boolean:
      if (column.id() != Type::BOOL) FailOnValue(NumberText(value), column);
      column.AppendValue(bool{value.get_bool()});
      break;
    case json_type::string:
      if (const std::string_view text = value.get_string(); !AppendParsed(text, column))
        FailOnValue(Quote(text), column);
      break;
    default: {
      const bool takes_numbers = arrow::is_numeric(column.id()) || column.id() == Type::DECIMAL128;
      if (!takes_numbers || !AppendParsed(NumberText(value), column))
        FailOnValue("the number " + Quote(NumberText(value)), column);
    }
  }
}

}  // namespace

struct JsonRowParser::State {
  const ReadRequest& request;
  ColumnBuilder rows;
  std::vector<bool> had;
  ondemand::parser parser;
};

JsonRowParser::JsonRowParser(const ReadRequest& request)
    : state_(new State{request, RowBuilder(*request.columns),
                       std::vector<bool>(request.columns->num_fields()), ondemand::parser()}) {}

JsonRowParser::~JsonRowParser() = default;

void JsonRowParser::Append(std::string_view json) {
  VisitJson(state_->parser, json, [&](ondemand::value& row) {
    AppendFields(
        row, state_->rows,
        [&](const std::string& name) { return MatchColumn(state_->request, name); }, &state_->had);
  });
}

bool JsonRowParser::LastRowHad(int column) const { return state_->had[column]; }

BatchPtr JsonRowParser::Finish() { return FinishRows(state_->rows); }

void AppendJsonText(std::string_view json, ColumnBuilder& column) {
  thread_local ondemand::parser parser;
  const simdjson::padded_string padded(json);
  VisitJson(parser, padded, [&](ondemand::value& value) { AppendValue(value, column); });
}

void FailOnValue(std::string_view found, const ColumnBuilder& column) {
  Fail(ErrorKind::kBadInput, "{} does not fit the table's type, {}", found,
       TypeName(column.type()));
}

}  // namespace parka
