#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codec/properties.h"
#include "parka/options.h"
#include "schema/key_generator.h"
#include "table/format.h"

namespace parka {

// What hoodie.properties says.
struct TableConfig {
  // Throws Error(kUnsupported), naming the feature, for a table that Parka cannot read.
  static TableConfig FromProperties(Properties properties);

  bool Flag(std::string_view property, bool fallback = false) const;

  // Whether keys are spelt from the key fields, and paths from the partition fields as they are.
  bool HasBuiltInKeyGenerator() const;
  bool PathsHoldValues() const;

  bool HasOneFieldComplexKey() const {
    return key_generator == "COMPLEX" && keys.key_fields.size() == 1;
  }

  Properties properties;
  std::string name;
  TableType type = TableType::kCopyOnWrite;
  int version = 0;
  Format format{};
  std::string key_generator;  // SIMPLE, COMPLEX, NON_PARTITION, TIMESTAMP, CUSTOM or a Java class.
  KeyGenerator keys;
  std::vector<std::string> ordering_fields;  // Whether they count depends on the merge rule.
  bool has_meta_values = true;               // If not, the meta columns are there but null.
};

// Whether the properties are whole: they have a name, and the checksum that belongs to it.
bool HasValidChecksum(const Properties& properties);

std::string ChecksumOf(const Properties& properties);

// Between the class names of Hudi's own key generators and the types in `key_generator`.
std::string KeyGeneratorType(const std::string& name);
std::string KeyGeneratorClass(const std::string& type);

}  // namespace parka
