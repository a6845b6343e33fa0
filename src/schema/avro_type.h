#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/batches.h"

namespace parka {

// A parsed Avro schema, with references to named types expanded.
struct AvroType {
  enum class Kind : std::uint8_t {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kFixed,
    kEnum,
    kRecord,
    kArray,
    kMap,
    kUnion,
  };

  Kind kind = Kind::kNull;
  std::string logical_type;
  int size = 0;  // Of a fixed.
  int precision = 0;
  int scale = 0;
  std::vector<std::string> symbols;
  std::vector<AvroType> children;  // Fields, branches, or the one type of items or values.
  std::string field_name;          // Set on the children of a record.
};

// Throws Error(kBadInput) for a malformed schema, and Error(kUnsupported) for a recursive one.
AvroType ParseAvroType(std::string_view json);

bool IsAvroName(std::string_view name);

// For a union of null and one other type, that type. Otherwise the type itself.
const AvroType& WithoutNull(const AvroType& type);

// Arrow has no enum, so a string field lists its symbols, with commas, under this metadata key.
inline constexpr std::string_view kEnumSymbolsKey = "avro.symbols";

// Throws Error(kUnsupported), naming the column, for a union of several types.
std::shared_ptr<arrow::Field> ToArrowField(const std::string& name, const AvroType& type);
SchemaPtr ToArrowSchema(const AvroType& record);

}  // namespace parka
