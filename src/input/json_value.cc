#include <format>
#include <unordered_map>
#include <utility>
#include <vector>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "input/cell_reader.h"
#include "input/json_cursor.h"
#include "schema/column_error.h"
#include "schema/column_names.h"
#include "schema/limits.h"
#include "schema/value_parse.h"
#include "schema/value_text.h"

namespace parka {
namespace {

using arrow::Type;
using ondemand::json_type;

// The parser checks only what is asked for.
void Touch(ondemand::value& value, int depth) {
  if (depth > kMaxNesting) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
  switch (value.type()) {
    case json_type::object:
      VisitFields(value, [&](std::string_view /*name*/, ondemand::value& field) {
        Touch(field, depth + 1);
      });
      break;
    case json_type::array:
      for (ondemand::value item : value.get_array()) Touch(item, depth + 1);
      break;
    case json_type::string:
      value.get_string().value();
      break;
    case json_type::boolean:
      value.get_bool().value();
      break;
    case json_type::null:
      RequireNull(value);
      break;
    default:
      if (!ParseNumber<double>(NumberText(value)))
        throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
  }
}

bool AppendTicks(std::string_view number, ColumnBuilder& column) {
  const auto ticks =
      arrow::is_temporal(column.id()) ? ParseNumber<std::int64_t>(number) : std::nullopt;
  if (!ticks || (column.type().byte_width() == 4 && !std::in_range<std::int32_t>(*ticks)))
    return false;
  column.AppendInteger(*ticks);
  return true;
}

}  // namespace

class JsonValueReader::State {
 public:
  State(const InputOptions& options, bool counts_ticks)
      : cells_(options, PointRule::kAlways, [] { return Habits(); }), counts_ticks_(counts_ticks) {}

  // The schema bounds the depth, since a value that it does not expect is refused unread.
  void AppendValue(ondemand::value& value, ColumnBuilder& column) {
    switch (value.type()) {
      case json_type::null:
        RequireNull(value);
        column.AppendNull();
        break;
      case json_type::object:
        column.id() == Type::STRUCT ? AppendFields(value, column) : AppendEntries(value, column);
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
        cells_.Append(value.get_string(), column);
        break;
      default: {
        if (counts_ticks_ && AppendTicks(NumberText(value), column)) break;
        const bool takes_numbers =
            arrow::is_numeric(column.id()) || column.id() == Type::DECIMAL128;
        if (!takes_numbers || !AppendParsed(NumberText(value), column))
          FailOnValue("the number " + Quote(NumberText(value)), column);
      }
    }
  }

  // There is a `request` if the object is a row.
  void AppendFields(ondemand::value& object, ColumnBuilder& record,
                    const ReadRequest* request = nullptr) {
    if (request != nullptr) skips_other_fields_ = request->skips_other_columns;
    std::vector<ColumnBuilder>& columns = record.children();
    const arrow::FieldVector& fields = record.type().fields();
    int expected = 0;  // Rows mostly list their fields in the same order.
    VisitFields(object, [&](std::string_view name, ondemand::value& value) {
      const int index = expected < std::ssize(fields) && fields[expected]->name() == name
                            ? expected
                            : Find(record.type(), name, request);
      if (index < 0) return;
      try {
        if (columns[index].length() > record.length()) FailOnRepeat(record.type(), index, name);
        AppendValue(value, columns[index]);
      } catch (const Error& error) {
        ThrowLike(error, std::format("{} {}: {}", request != nullptr ? "column" : "field",
                                     Quote(name), error.what()));
      }
      expected = index + 1;
    });
    if (request != nullptr) had.resize(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const bool was_there = columns[i].length() > record.length();
      if (request != nullptr) had[i] = was_there;
      if (!was_there) columns[i].AppendNull();
    }
    record.CloseStruct();
  }

  ondemand::parser parser;
  std::vector<bool> had;

 private:
  struct Names {
    NameIndex index;
    Spellings spellings;
  };

  void AppendEntries(ondemand::value& object, ColumnBuilder& column) {
    if (column.id() != Type::MAP) FailOnValue("an object", column);
    ColumnBuilder& entries = column.children()[0];
    VisitFields(object, [&](std::string_view name, ondemand::value& value) {
      entries.children()[0].AppendBytes(name);
      AppendValue(value, entries.children()[1]);
      entries.CloseStruct();
    });
    column.CloseList();
  }

  Names& NamesOf(const arrow::DataType& record) {
    if (const auto found = names_.find(&record); found != names_.end()) return found->second;
    return names_.emplace(&record, Names{NameIndex(record.fields())}).first->second;
  }

  // -1 for a column to skip.
  int Find(const arrow::DataType& record, std::string_view name, const ReadRequest* request) {
    Names& names = NamesOf(record);
    if (const auto found = names.spellings.find(name); found != names.spellings.end())
      return found->second;
    const int index =
        request != nullptr ? MatchColumn(*request, names.index, name) : names.index.Find(name);
    if (index < 0 && request == nullptr && !skips_other_fields_)
      throw ColumnError(
          std::format("the table's {} has no field {}", TypeName(record), Quote(name)));
    names.spellings.emplace(name, index);
    return index;
  }

  [[noreturn]] void FailOnRepeat(const arrow::DataType& record, int index, std::string_view name) {
    for (const auto& [other, its_index] : NamesOf(record).spellings) {
      if (its_index == index && other != name) FailOnNameClash(other, name);
    }
    if (record.field(index)->name() != name) FailOnNameClash(record.field(index)->name(), name);
    Fail(ErrorKind::kBadInput, "the object has it twice");
  }

  CellReader cells_;
  bool counts_ticks_;
  bool skips_other_fields_ = false;
  std::unordered_map<const arrow::DataType*, Names> names_;
};

JsonValueReader::JsonValueReader(const InputOptions& options, bool counts_ticks)
    : state_(std::make_unique<State>(options, counts_ticks)) {}

JsonValueReader::~JsonValueReader() = default;

void JsonValueReader::AppendRow(std::string_view json, const ReadRequest& request,
                                ColumnBuilder& rows) {
  VisitJson(state_->parser, json,
            [&](ondemand::value& row) { state_->AppendFields(row, rows, &request); });
}

bool JsonValueReader::LastRowHad(int column) const { return state_->had[column]; }

void JsonValueReader::AppendText(std::string_view json, ColumnBuilder& column) {
  const simdjson::padded_string padded(json);
  try {
    VisitJson(state_->parser, padded,
              [&](ondemand::value& value) { state_->AppendValue(value, column); });
  } catch (const ColumnError&) {
    if (IsWellFormedJson(padded)) throw;
    Fail(ErrorKind::kBadInput, "{} is malformed or truncated JSON", Quote(json));
  }
}

void AppendJsonText(std::string_view json, ColumnBuilder& column) {
  const InputOptions options;
  JsonValueReader(options).AppendText(json, column);
}

bool IsWellFormedJson(std::string_view json) {
  thread_local ondemand::parser parser;
  try {
    VisitJson(parser, json, [](ondemand::value& value) { Touch(value, 0); });
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace parka
