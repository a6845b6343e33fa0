#include "api/hudi_options.h"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <ranges>

#include "base/fail.h"
#include "base/text.h"
#include "table/format.h"
#include "table/property_names.h"

namespace parka {
namespace {

using Apply = std::function<void(const std::string& value, ResolvedOptions& options)>;

// Options about Spark's parallelism, the JVM's memory, and the services that run inside it.
constexpr std::array<std::string_view, 11> kJvmPrefixes = {
    "spark.",
    "hoodie.memory.",
    "hoodie.embed.timeline.server",
    "hoodie.filesystem.view.",
    "hoodie.common.spillable.",
    "hoodie.common.diskmap.",
    "hoodie.write.executor.",
    "hoodie.write.buffer.",
    "hoodie.write.markers.type",
    "hoodie.markers.timeline_server_based.",
    "hoodie.datasource.write.row.writer.enable"};

bool OnlyTunesJvm(std::string_view name) {
  const bool is_hudi = name.starts_with("hoodie.");
  return (is_hudi && (name.ends_with(".parallelism") || name.ends_with(".storage.level"))) ||
         std::ranges::any_of(kJvmPrefixes,
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::int64_t Number(const std::string& value, std::int64_t least) {
  const auto number = ParseNumber<std::int64_t>(value);
  if (!number || *number < least)
    Fail(ErrorKind::kBadInput, "{} is not a whole number from {} up", Quote(value), least);
  return *number;
}

// The choice as it is spelt here, whatever the letter case of `value`.
std::string OneOf(const std::string& value, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, Lower(value), Lower);
  if (found == choices.end())
    Fail(ErrorKind::kBadInput, "{} is not supported; use {}", Quote(value), Join(choices, " or "));
  return *found;
}

void SetProperty(const std::string& property, const std::string& value, ResolvedOptions& options) {
  const std::string& earlier = options.table.try_emplace(property, value).first->second;
  if (earlier != value)
    Fail(ErrorKind::kBadInput, "{} disagrees with {}, given by another option", Quote(value),
         Quote(earlier));
}

Apply Fields(const char* property) {
  return [=](const std::string& value, ResolvedOptions& options) {
    SetProperty(property, Join(SplitList(value), ","), options);
  };
}

Apply Choice(const char* property, const std::vector<std::string>& choices) {
  return [=](const std::string& value, ResolvedOptions& options) {
    SetProperty(property, OneOf(value, choices), options);
  };
}

// For an option that is accepted while it asks for what Parka does anyway.
Apply Only(const std::vector<std::string>& choices) {
  return [=](const std::string& value, ResolvedOptions& /*options*/) { OneOf(value, choices); };
}

void SetCompression(const std::string& value, ResolvedOptions& options) {
  using arrow::Compression;
  const std::map<std::string, Compression::type> codecs = {
      {"zstd", Compression::ZSTD},
      {"snappy", Compression::SNAPPY},
      {"gzip", Compression::GZIP},
      {"uncompressed", Compression::UNCOMPRESSED}};
  options.settings.compression =
      codecs.at(OneOf(value, std::views::keys(codecs) | std::ranges::to<std::vector>()));
}

const std::map<std::string, Apply>& KnownOptions() {
  static const std::vector<std::string> kFlag = {"true", "false"};
  static const Apply kType = Choice(kTypeProperty, {kCopyOnWriteType, kMergeOnReadType});
  static const Apply kMode = Choice(kMergeModeProperty, {kEventTimeMode, kCommitTimeMode});
  static const Apply kVersion = Choice(kVersionProperty, {std::to_string(kNewestTableVersion)});
  static const Apply kName = [](const std::string& value, ResolvedOptions& options) {
    SetProperty(kNameProperty, value, options);
  };
  static const std::map<std::string, Apply> kOptions = {
      {kNameProperty, kName},
      {"hoodie.datasource.write.table.name", kName},
      {kDatabaseProperty, Fields(kDatabaseProperty)},
      {kTypeProperty, kType},
      {"hoodie.datasource.write.table.type", kType},
      {kVersionProperty, kVersion},
      {"hoodie.write.table.version", kVersion},
      {kKeyFieldsProperty, Fields(kKeyFieldsProperty)},
      {"hoodie.datasource.write.recordkey.field", Fields(kKeyFieldsProperty)},
      {kPartitionFieldsProperty, Fields(kPartitionFieldsProperty)},
      {"hoodie.datasource.write.partitionpath.field", Fields(kPartitionFieldsProperty)},
      {kOrderingFieldsProperty, Fields(kOrderingFieldsProperty)},
      {"hoodie.table.precombine.field", Fields(kOrderingFieldsProperty)},
      {"hoodie.datasource.write.precombine.field", Fields(kOrderingFieldsProperty)},
      {kMergeModeProperty, kMode},
      {"hoodie.write.record.merge.mode", kMode},
      {kHiveStyleProperty, Choice(kHiveStyleProperty, kFlag)},
      {kUrlEncodeProperty, Choice(kUrlEncodeProperty, kFlag)},
      {"hoodie.parquet.compression.codec", SetCompression},
      {"hoodie.parquet.max.file.size",
       [](auto& value, auto& options) { options.settings.max_file_bytes = Number(value, 1); }},
      {"hoodie.parquet.small.file.limit",
       [](auto& value, auto& options) { options.settings.small_file_bytes = Number(value, 0); }},
      {"hoodie.combine.before.insert",
       [](auto& value, auto& options) {
         options.settings.combines_inserts = OneOf(value, kFlag) == "true";
       }},
      {"hoodie.write.num.retries.on.conflict.failures",
       [](auto& value, auto& options) { options.settings.conflict_retries = Number(value, 0); }},
      {"hoodie.write.lock.wait_time_ms",
       [](auto& value, auto& options) {
         options.settings.lock_patience = std::chrono::milliseconds(Number(value, 0));
       }},
      {"hoodie.enable.data.skipping",
       [](auto& value, auto& options) { options.skips_data = OneOf(value, kFlag) == "true"; }},
      {"hoodie.schema.on.read.enable", Only({"true"})},
      {"hoodie.combine.before.upsert", Only({"true"})},
      {"hoodie.index.type", Only({"SIMPLE", "BLOOM"})},
      {"hoodie.metadata.enable", Only({"false"})},
      {"hoodie.populate.meta.fields", Only({"true"})},
      {"hoodie.table.base.file.format", Only({"PARQUET"})},
      {"hoodie.table.cdc.enabled", Only({"false"})},
      {"hoodie.write.concurrency.mode", Only({"SINGLE_WRITER", "OPTIMISTIC_CONCURRENCY_CONTROL"})},
      {"hoodie.write.lock.provider",
       Only({"org.apache.hudi.client.transaction.lock.FileSystemBasedLockProvider"})},
  };
  return kOptions;
}

}  // namespace

ResolvedOptions ResolveOptions(const WriteOptions& options, Observer& observer) {
  ResolvedOptions resolved;
  if (!options.key.empty()) resolved.table[kKeyFieldsProperty] = Join(options.key, ",");
  if (!options.order_by.empty())
    resolved.table[kOrderingFieldsProperty] = Join(options.order_by, ",");
  if (!options.partition_by.empty())
    resolved.table[kPartitionFieldsProperty] = Join(options.partition_by, ",");
  if (options.type)
    resolved.table[kTypeProperty] =
        options.type == TableType::kMergeOnRead ? kMergeOnReadType : kCopyOnWriteType;
  if (options.table_version)
    resolved.table[kVersionProperty] = std::to_string(*options.table_version);

  // Values stay out of notices and of messages about unknown options, since they may be secrets.
  for (const auto& [name, value] : options.hudi) {
    if (const auto known = KnownOptions().find(name); known != KnownOptions().end()) {
      Decoding(name, ErrorKind::kBadInput,
               [&] { known->second(std::string(Trim(value)), resolved); });
    } else if (OnlyTunesJvm(name)) {
      observer.Notice(std::format("ignoring {}, which only tunes a JVM", Printable(name)));
    } else {
      Fail(ErrorKind::kBadInput, "the option {} is unknown or not supported.{}", Quote(name),
           Suggest(name, std::views::keys(KnownOptions()) | std::ranges::to<std::vector>()));
    }
  }
  return resolved;
}

}  // namespace parka
