#include "sql/plan_conditions.h"

#include <map>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>

#include "schema/column_builder.h"
#include "timeline/documents.h"

namespace parka {
namespace {

using arrow::Type;
using Json = nlohmann::json;
using Kind = Condition::Kind;

bool AppendTimestamp(const std::string& sql_type, std::int64_t number, ColumnBuilder& column) {
  const bool is_millis =
      static_cast<const arrow::TimestampType&>(column.type()).unit() == arrow::TimeUnit::MILLI;
  const std::int64_t divisor = is_millis && sql_type != "TIMESTAMP_MS" ? 1000 : 1;
  if (number % divisor == 0) column.AppendInteger(number / divisor);
  return number % divisor == 0;
}

// Both sides of a bound comparison have one SQL type, so the constant is in the column's own terms.
// Null if it is no constant, or is of a kind that is not used for pruning.
ArrayPtr ToValue(const Json& expression, const TypePtr& type) {
  const Json& constant = Member(expression, "value");
  const Json& value = Member(constant, "value");
  if (expression.at("type") != "VALUE_CONSTANT" || value.is_null()) return nullptr;
  ColumnBuilder column(type);
  const Type::type id = type->id();
  if (id == Type::STRING && value.is_string()) {
    column.AppendBytes(value.get_ref<const std::string&>());
  } else if (id == Type::BOOL && value.is_boolean()) {
    column.AppendValue(value.get<bool>());
  } else if (arrow::is_floating(id) && value.is_number()) {
    id == Type::FLOAT ? column.AppendValue(value.get<float>())
                      : column.AppendValue(value.get<double>());
  } else if (id == Type::DECIMAL128) {
    column.AppendValue(value.is_object() ? arrow::Decimal128(value.at("upper").get<std::int64_t>(),
                                                             value.at("lower").get<std::uint64_t>())
                                         : arrow::Decimal128(value.get<std::int64_t>()));
  } else if ((arrow::is_integer(id) || id == Type::DATE32) && value.is_number_integer()) {
    column.AppendInteger(value.get<std::int64_t>());
  } else if (id != Type::TIMESTAMP ||
             !AppendTimestamp(constant.at("type").at("id"), value.get<std::int64_t>(), column)) {
    return nullptr;
  }
  return column.Finish();
}

class Translator {
 public:
  Translator(const std::vector<std::string>& columns, const arrow::Schema& schema)
      : columns_(columns), schema_(schema) {}

  Condition All(Kind kind, const Json& expressions) const {
    Condition all{kind};
    for (const Json& expression : expressions) all.children.push_back(Translate(expression));
    return all;
  }

 private:
  Condition Translate(const Json& expression) const {
    // With the kind that holds when the two sides change places.
    static const std::map<std::string, std::pair<Kind, Kind>> kComparisons = {
        {"COMPARE_EQUAL", {Kind::kEqual, Kind::kEqual}},
        {"COMPARE_NOTEQUAL", {Kind::kNotEqual, Kind::kNotEqual}},
        {"COMPARE_LESSTHAN", {Kind::kLess, Kind::kGreater}},
        {"COMPARE_GREATERTHAN", {Kind::kGreater, Kind::kLess}},
        {"COMPARE_LESSTHANOREQUALTO", {Kind::kLessOrEqual, Kind::kGreaterOrEqual}},
        {"COMPARE_GREATERTHANOREQUALTO", {Kind::kGreaterOrEqual, Kind::kLessOrEqual}}};
    const std::string type = expression.at("type");
    const Json& children = Member(expression, "children");
    if (type == "CONJUNCTION_AND") return All(Kind::kAnd, children);
    if (type == "CONJUNCTION_OR") return All(Kind::kOr, children);
    if (type == "OPERATOR_IS_NULL") return Test(Kind::kIsNull, children.at(0));
    if (type == "OPERATOR_IS_NOT_NULL") return Test(Kind::kIsNotNull, children.at(0));
    if (type == "BOUND_REF") return Compare(Kind::kEqual, expression, Boolean(true));
    if (type == "OPERATOR_NOT") return Compare(Kind::kEqual, children.at(0), Boolean(false));
    if (type == "COMPARE_IN") {
      Condition any{Kind::kOr};
      for (std::size_t i = 1; i < children.size(); ++i)
        any.children.push_back(Compare(Kind::kEqual, children[0], children[i]));
      return any;
    }
    if (type == "COMPARE_BETWEEN") {
      const Json& input = expression.at("input");
      return {.kind = Kind::kAnd,
              .children = {Compare(Kind::kGreaterOrEqual, input, expression.at("lower")),
                           Compare(Kind::kLessOrEqual, input, expression.at("upper"))}};
    }
    const auto comparison = kComparisons.find(type);
    if (comparison == kComparisons.end()) return {};
    const Json& left = expression.at("left");
    const Json& right = expression.at("right");
    return FieldOf(left) ? Compare(comparison->second.first, left, right)
                         : Compare(comparison->second.second, right, left);
  }

  static Json Boolean(bool value) {
    return {{"type", "VALUE_CONSTANT"}, {"value", {{"value", value}}}};
  }

  std::shared_ptr<arrow::Field> FieldOf(const Json& expression) const {
    return expression.at("type") == "BOUND_REF"
               ? schema_.GetFieldByName(columns_.at(expression.at("index")))
               : nullptr;
  }

  Condition Test(Kind kind, const Json& column) const {
    const auto field = FieldOf(column);
    return field ? Condition{kind, field->name()} : Condition();
  }

  Condition Compare(Kind kind, const Json& column, const Json& constant) const {
    const auto field = FieldOf(column);
    const ArrayPtr value = field ? ToValue(constant, field->type()) : nullptr;
    return value ? Condition{kind, field->name(), value} : Condition();
  }

  const std::vector<std::string>& columns_;
  const arrow::Schema& schema_;
};

void CollectScans(const Json& node, const Json& parent, std::vector<PlannedScan>& scans) {
  for (const Json& child : Member(node, "children")) CollectScans(child, node, scans);
  if (node.at("type") != "LOGICAL_GET") return;

  PlannedScan scan{.function = MemberOr<std::string>(node, "name")};
  const Json& arguments = Member(node, "parameters");
  if (!arguments.empty() && Member(arguments[0], "value").is_string())
    scan.first_argument = arguments[0]["value"];
  const Json& names = Member(node, "names");
  std::vector<std::string> columns;
  for (const Json& column : Member(node, "column_indexes")) {
    const auto index = column.at("index").get<std::uint64_t>();
    columns.push_back(index < names.size() ? names[index].get<std::string>() : "");
  }
  const bool is_filtered =
      Member(parent, "type") == "LOGICAL_FILTER" && Member(node, "projection_ids").empty();
  scan.condition = [columns, filters = is_filtered ? parent.at("expressions")
                                                   : Json()](const arrow::Schema& schema) {
    return Translator(columns, schema).All(Kind::kAnd, filters);
  };
  scans.push_back(std::move(scan));
}

// JSON has no NaN or Infinity, which DuckDB writes all the same. They become unusable constants.
std::string WithoutNonFiniteNumbers(std::string json) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    const std::string pattern = std::format("\"value\":{}", word);
    for (std::size_t at = 0; (at = json.find(pattern, at)) != std::string::npos;)
      json.replace(at, pattern.size(), "\"value\":null");
  }
  return json;
}

}  // namespace

std::vector<PlannedScan> PlanScans(Database& database, const duck::Owned& connection,
                                   const std::string& sql) {
  // That optimiser would turn a long IN list into a join.
  RunStatement(database, connection, "SET disabled_optimizers = 'in_clause'");
  const auto result =
      Drain(RunStatement(database, connection,
                         std::format("SELECT json_serialize_plan({}, optimize := true)::VARCHAR",
                                     SqlLiteral(sql)))
                .rows);
  RunStatement(database, connection, "RESET disabled_optimizers");

  const std::string text(ColumnView(*result.at(0)->column(0)).Bytes(0));
  const Json answer =
      Json::parse(WithoutNonFiniteNumbers(text), nullptr, /*allow_exceptions=*/false);
  std::vector<PlannedScan> scans;
  for (const Json& plan : Member(answer, "plans")) CollectScans(plan, Json(), scans);
  return scans;
}

}  // namespace parka
