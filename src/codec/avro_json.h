#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "codec/bytes.h"
#include "schema/avro_type.h"

namespace parka {

// Avro for small documents, held as JSON values. A union is its branch's bare value, which is also
// how the JSON files of table version 6 look.

nlohmann::json DecodeAvroValue(const AvroType& type, ByteCursor& in);

void EncodeAvroValue(const AvroType& type, const nlohmann::json& value, ByteSink& out);

// The first record of an object container file.
nlohmann::json ReadAvroDocument(std::string_view bytes);

std::string AvroDocumentSchema(std::string_view bytes);

// An object container file of one record. A missing field is written as null.
std::string WriteAvroDocument(std::string_view schema_json, const nlohmann::json& record);

}  // namespace parka
