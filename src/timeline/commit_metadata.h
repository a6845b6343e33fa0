#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "codec/properties.h"

namespace parka {

struct FileGroupId {
  auto operator<=>(const FileGroupId&) const = default;

  std::string partition;
  std::string file_id;
};

// Of a file's bytes from `offset` on. Logs have no checksum of their own, nor do Parquet footers.
struct Checksum {
  std::int64_t offset = 0;
  std::uint32_t crc32 = 0;
};

// One file that a commit wrote.
struct WriteStat {
  FileGroupId group;
  std::string file_name;
  std::string previous_instant;  // Of the base file that this one replaces. Empty for a new group.
  bool is_log = false;
  std::int64_t log_offset = 0;  // Where the commit's blocks begin, if it appended to an older file.
  std::int64_t bytes = 0;
  std::int64_t rows = 0;  // Copied ones included.
  std::int64_t inserts = 0;
  std::int64_t updates = 0;
  std::int64_t deletes = 0;
  std::map<std::string, std::int64_t> cdc_files;  // Sizes by bare name.
  std::optional<Checksum> checksum;               // Only of files that Parka wrote.

  // For a log: its version, and the slice that it ends.
  int log_version = 1;
  std::string base_file;
  std::vector<std::string> log_files;
};

struct CommitMetadata {
  // False for compaction and clustering, which only move rows.
  bool ChangesRows() const;

  std::string operation;  // UPSERT, INSERT, DELETE, COMPACT and so on.
  std::vector<WriteStat> stats;
  std::vector<FileGroupId> replaced;
  Properties extra;
};

inline constexpr const char* kSchemaKey = "schema";
inline constexpr const char* kInternalSchemaKey = "latest_schema";

// From Avro or, as in table version 6, JSON. An empty file is a commit with no metadata.
CommitMetadata ParseCommitMetadata(std::string_view bytes);
CommitMetadata CommitMetadataFromJson(const nlohmann::json& json);

// Java decodes a replacecommit with a class of its own, whether or not it retires a group.
std::string EncodeCommitMetadata(const CommitMetadata& commit, bool is_replace, bool as_avro);
nlohmann::json CommitMetadataToJson(const CommitMetadata& commit, bool is_replace);

nlohmann::json CommitMetadataSchema(bool is_replace);

}  // namespace parka
