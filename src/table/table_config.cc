#include "table/table_config.h"

#include <map>

#include <arrow/util/crc32.h>

#include "base/fail.h"
#include "base/text.h"
#include "table/property_names.h"

namespace parka {
namespace {

constexpr const char* kChecksumProperty = "hoodie.table.checksum";
constexpr const char* kKeyGeneratorProperty = "hoodie.table.keygenerator.type";
constexpr const char* kInitialVersionProperty = "hoodie.table.initial.version";

std::string Checksum(const Properties& properties) {
  const std::string text =
      ValueOr(properties, kDatabaseProperty) + "." + ValueOr(properties, kNameProperty);
  return std::to_string(arrow::internal::crc32(0, text.data(), text.size()));
}

std::string DefaultKeyGenerator(const Properties& properties) {
  const std::size_t keys = SplitList(ValueOr(properties, kKeyFieldsProperty)).size();
  const std::size_t partitions = SplitList(ValueOr(properties, kPartitionFieldsProperty)).size();
  if (partitions == 0) return "NON_PARTITION";
  return keys <= 1 && partitions == 1 ? "SIMPLE" : "COMPLEX";
}

std::string KeyGeneratorOf(const Properties& properties) {
  std::string name = ValueOr(properties, "hoodie.table.keygenerator.class");
  if (name.empty()) {
    name = ValueOr(properties, kKeyGeneratorProperty, DefaultKeyGenerator(properties));
    return name.substr(0, name.rfind("_AVRO"));
  }
  const std::map<std::string, std::string> types = {{"Simple", "SIMPLE"},
                                                    {"Complex", "COMPLEX"},
                                                    {"Nonpartitioned", "NON_PARTITION"},
                                                    {"TimestampBased", "TIMESTAMP"},
                                                    {"Custom", "CUSTOM"}};
  for (const auto& [stem, type] : types) {
    const std::string prefix = "org.apache.hudi.keygen." + stem;
    if (name == prefix + "KeyGenerator" || name == prefix + "AvroKeyGenerator") return type;
  }
  return name;
}

void RefuseUnreadable(const Properties& properties) {
  const std::string files = ValueOr(properties, "hoodie.table.base.file.format", "PARQUET");
  if (Lower(files) != "parquet" && Lower(files) != "orc") {
    Fail(ErrorKind::kUnsupported, "the base file format {} is not supported", Printable(files));
  }
  if (const std::string format = ValueOr(properties, "hoodie.table.format", "native");
      Lower(format) != "native") {
    Fail(ErrorKind::kUnsupported, "the table format {} is not supported", Quote(format));
  }
  if (!ValueOr(properties, "hoodie.bootstrap.base.path").empty()) {
    Fail(ErrorKind::kUnsupported,
         "bootstrapped tables (hoodie.bootstrap.base.path) are not supported");
  }
}

}  // namespace

TableConfig TableConfig::FromProperties(Properties properties) {
  const auto version = ParseNumber<int>(ValueOr(properties, kVersionProperty));
  const std::string type = ValueOr(properties, kTypeProperty);
  if (!version) Fail(ErrorKind::kCorrupt, "{} is missing or no number", kVersionProperty);
  TableConfig config{
      .name = ValueOr(properties, kNameProperty),
      .type = type == kMergeOnReadType ? TableType::kMergeOnRead : TableType::kCopyOnWrite,
      .version = *version,
      .format = FormatFor(*version),
      .key_generator = KeyGeneratorOf(properties)};
  if (type != kCopyOnWriteType && type != kMergeOnReadType) {
    Fail(ErrorKind::kCorrupt, "{} is {}, which is no table type", kTypeProperty, Quote(type));
  }
  RefuseUnreadable(properties);

  config.keys.key_fields = SplitList(ValueOr(properties, kKeyFieldsProperty));
  for (const std::string& field : SplitList(ValueOr(properties, kPartitionFieldsProperty))) {
    config.keys.partition_fields.push_back(field.substr(0, field.find(':')));  // name:TIMESTAMP
  }
  config.ordering_fields = SplitList(ValueOr(properties, kOrderingFieldsProperty,
                                             ValueOr(properties, "hoodie.table.precombine.field")));
  config.properties = std::move(properties);
  config.keys.names_single_key = config.key_generator == "COMPLEX";
  config.keys.hive_style = config.Flag(kHiveStyleProperty);
  config.keys.escapes_partitions = config.Flag(kUrlEncodeProperty);
  config.has_meta_values = config.Flag("hoodie.populate.meta.fields", true);
  return config;
}

bool TableConfig::Flag(std::string_view property, bool fallback) const {
  return Lower(ValueOr(properties, property, fallback ? "true" : "false")) == "true";
}

bool TableConfig::HasBuiltInKeyGenerator() const {
  return PathsHoldValues() || key_generator == "TIMESTAMP" || key_generator == "CUSTOM";
}

bool TableConfig::PathsHoldValues() const {
  return (key_generator == "SIMPLE" || key_generator == "COMPLEX" ||
          key_generator == "NON_PARTITION") &&
         !Flag("hoodie.datasource.write.slash.separated.date.partitioning");
}

bool HasValidChecksum(const Properties& properties) {
  // Tables older than the checksum go on to be refused for their version, which says more.
  const bool is_ancient = ParseNumber<int>(ValueOr(properties, kVersionProperty)).value_or(4) < 4;
  return is_ancient || ValueOr(properties, kChecksumProperty) == Checksum(properties);
}

Properties NewTableProperties(Properties chosen) {
  const std::string version = std::to_string(kNewestTableVersion);
  const bool has_ordering = chosen.contains(kOrderingFieldsProperty);
  chosen.insert({{kTypeProperty, kCopyOnWriteType},
                 {kVersionProperty, version},
                 {kInitialVersionProperty, version},
                 {kMergeModeProperty, has_ordering ? kEventTimeMode : kCommitTimeMode},
                 {kKeyGeneratorProperty, DefaultKeyGenerator(chosen)},
                 {kHiveStyleProperty, "false"},
                 {kUrlEncodeProperty, "true"},
                 {kChecksumProperty, Checksum(chosen)},
                 {"hoodie.archivelog.folder", "history"},
                 {kDropPartitionColumnsProperty, "false"},
                 {"hoodie.populate.meta.fields", "true"},
                 {"hoodie.table.base.file.format", "PARQUET"},
                 {"hoodie.table.format", "native"},
                 {"hoodie.table.timeline.timezone", "UTC"},
                 {"hoodie.timeline.history.path", "history"},
                 {"hoodie.timeline.layout.version", "2"},
                 {"hoodie.timeline.path", "timeline"}});
  return chosen;
}

}  // namespace parka
