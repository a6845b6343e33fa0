#include "schema/avro_type.h"

#include <algorithm>
#include <map>

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/text.h"
#include "schema/limits.h"

namespace parka {
namespace {

using Json = nlohmann::json;
using Kind = AvroType::Kind;

// A nullable column takes three types and two levels: a union, null, and the value.
constexpr int kMaxTypes = 3 * kMaxColumns;
constexpr int kMaxDepth = (2 * kMaxNesting) + 4;

class Parser {
 public:
  AvroType Parse(const Json& json, const std::string& space, int depth) {
    if (depth > kMaxDepth) {
      Fail(ErrorKind::kBadInput, "the schema nests deeper than {} levels", kMaxNesting);
    }
    if (++types_ > kMaxTypes) {
      Fail(ErrorKind::kBadInput, "the schema has more than {} columns", kMaxColumns);
    }
    if (json.is_string()) return ParseName(json.get<std::string>(), space, depth);
    if (!json.is_array()) return ParseObject(json, space, depth);
    AvroType type{.kind = Kind::kUnion};
    for (const Json& branch : json) type.children.push_back(Parse(branch, space, depth + 1));
    return type;
  }

 private:
  struct Named {
    const Json* definition;
    std::string space;
    bool open;
  };

  AvroType ParseName(const std::string& name, const std::string& space, int depth) {
    static const std::map<std::string, Kind> kPrimitives = {
        {"null", Kind::kNull},   {"boolean", Kind::kBoolean}, {"int", Kind::kInt},
        {"long", Kind::kLong},   {"float", Kind::kFloat},     {"double", Kind::kDouble},
        {"bytes", Kind::kBytes}, {"string", Kind::kString}};
    if (const auto found = kPrimitives.find(name); found != kPrimitives.end()) {
      return {.kind = found->second};
    }
    auto found = named_.find(space + "." + name);
    if (found == named_.end()) found = named_.find(name.contains('.') ? name : "." + name);
    if (found == named_.end()) Fail(ErrorKind::kBadInput, "unknown Avro type {}", Quote(name));
    const Named named = found->second;
    if (named.open) Fail(ErrorKind::kUnsupported, "the Avro type {} contains itself", Quote(name));
    return Parse(*named.definition, named.space, depth);
  }

  AvroType ParseObject(const Json& json, const std::string& space, int depth) {
    const Json& tag = json.at("type");
    AvroType type;
    if (tag == "record" || tag == "enum" || tag == "fixed") {
      type = ParseNamed(json, space, depth);
    } else if (tag == "array") {
      type.kind = Kind::kArray;
      type.children.push_back(Parse(json.at("items"), space, depth + 1));
    } else if (tag == "map") {
      type.kind = Kind::kMap;
      type.children.push_back(Parse(json.at("values"), space, depth + 1));
    } else {
      type = Parse(tag, space, depth + 1);
    }
    if (json.contains("logicalType")) {
      type.logical_type = json.at("logicalType");
      type.precision = json.value("precision", 0);
      type.scale = json.value("scale", 0);
    }
    return type;
  }

  AvroType ParseNamed(const Json& json, const std::string& outer_space, int depth) {
    std::string name = json.at("name");
    if (!name.contains('.')) name = json.value("namespace", outer_space) + "." + name;
    named_[name] = {&json, outer_space, true};

    AvroType type;
    if (json.at("type") == "fixed") {
      type = {.kind = Kind::kFixed, .size = json.at("size")};
      if (type.size <= 0 || type.size > (1 << 20)) {
        Fail(ErrorKind::kBadInput, "a fixed cannot have size {}", type.size);
      }
    } else if (json.at("type") == "enum") {
      type = {.kind = Kind::kEnum, .symbols = json.at("symbols")};
    } else {
      type.kind = Kind::kRecord;
      const std::string space = name.substr(0, name.rfind('.'));
      for (const Json& field : json.at("fields")) {
        type.children.push_back(Parse(field.at("type"), space, depth + 1));
        type.children.back().field_name = field.at("name");
      }
    }
    named_[name].open = false;
    return type;
  }

  std::map<std::string, Named> named_;
  int types_ = 0;
};

TypePtr LongType(std::string_view logical) {
  using arrow::TimeUnit;
  if (logical == "timestamp-millis") return arrow::timestamp(TimeUnit::MILLI, "UTC");
  if (logical == "timestamp-micros") return arrow::timestamp(TimeUnit::MICRO, "UTC");
  if (logical == "local-timestamp-millis") return arrow::timestamp(TimeUnit::MILLI);
  if (logical == "local-timestamp-micros") return arrow::timestamp(TimeUnit::MICRO);
  if (logical == "time-micros") return arrow::time64(TimeUnit::MICRO);
  return arrow::int64();
}

TypePtr BytesType(const std::string& column, const AvroType& type) {
  if (type.logical_type != "decimal") {
    return type.kind == Kind::kFixed ? arrow::fixed_size_binary(type.size) : arrow::binary();
  }
  if (type.precision < 1 || type.precision > 38 || type.scale < 0 || type.scale > type.precision) {
    Fail(ErrorKind::kUnsupported, "column {} is a decimal({}, {}); the limit is 38 digits",
         Quote(column), type.precision, type.scale);
  }
  return arrow::decimal128(type.precision, type.scale);
}

TypePtr ToArrowType(const std::string& column, const AvroType& type) {
  switch (type.kind) {
    case Kind::kNull:
      return arrow::null();
    case Kind::kBoolean:
      return arrow::boolean();
    case Kind::kInt:
      if (type.logical_type == "time-millis") return arrow::time32(arrow::TimeUnit::MILLI);
      return type.logical_type == "date" ? arrow::date32() : arrow::int32();
    case Kind::kLong:
      return LongType(type.logical_type);
    case Kind::kFloat:
      return arrow::float32();
    case Kind::kDouble:
      return arrow::float64();
    case Kind::kBytes:
    case Kind::kFixed:
      return BytesType(column, type);
    case Kind::kString:
    case Kind::kEnum:
      return arrow::utf8();
    case Kind::kRecord:
      return arrow::struct_(ToArrowSchema(type)->fields());
    case Kind::kArray:
      // Java's rewrite turns every list into null if the element has another name.
      return arrow::list(ToArrowField(column, type.children[0])->WithName("element"));
    case Kind::kMap:
      return arrow::map(arrow::utf8(), ToArrowField(column, type.children[0])->WithName("value"));
    case Kind::kUnion:
      break;
  }
  Fail(ErrorKind::kUnsupported, "column {} is a union of several types", Quote(column));
}

}  // namespace

AvroType ParseAvroType(std::string_view json) {
  try {
    return Parser().Parse(Json::parse(json), "", 0);
  } catch (const Json::exception& error) {
    Fail(ErrorKind::kBadInput, "not an Avro schema: {}", error.what());
  }
}

bool IsAvroName(std::string_view name) {
  const auto is_letter = [](char c) {
    return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return !name.empty() && is_letter(name[0]) &&
         std::ranges::all_of(name, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

const AvroType& WithoutNull(const AvroType& type) {
  if (type.kind != Kind::kUnion) return type;
  const auto& branches = type.children;
  if (branches.size() == 1) return branches[0];
  if (branches.size() == 2 && branches[0].kind == Kind::kNull) return branches[1];
  if (branches.size() == 2 && branches[1].kind == Kind::kNull) return branches[0];
  return type;
}

std::shared_ptr<arrow::Field> ToArrowField(const std::string& name, const AvroType& type) {
  const AvroType& value = WithoutNull(type);
  const bool nullable =
      value.kind == Kind::kNull || (type.kind == Kind::kUnion && type.children.size() == 2);
  auto field = arrow::field(name, ToArrowType(name, value), nullable);
  if (value.kind != Kind::kEnum) return field;
  return field->WithMetadata(
      arrow::key_value_metadata({std::string(kEnumSymbolsKey)}, {Join(value.symbols, ",")}));
}

SchemaPtr ToArrowSchema(const AvroType& record) {
  if (record.kind != Kind::kRecord) Fail(ErrorKind::kBadInput, "the Avro schema is not a record");
  arrow::FieldVector fields;
  for (const AvroType& field : record.children) {
    fields.push_back(ToArrowField(field.field_name, field));
  }
  return arrow::schema(std::move(fields));
}

}  // namespace parka
