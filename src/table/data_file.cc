#include "table/data_file.h"

#include <algorithm>
#include <format>

#include "base/text.h"

namespace parka {
namespace {

constexpr std::size_t kShortestInstant = 14;

// Java ignores a log with any other token.
bool IsWriteToken(std::string_view token) {
  const auto numbers = Split(token, '-');
  return numbers.size() == 3 && std::ranges::all_of(numbers, IsDigits);
}

// .<file id>_<instant>.log.<version>[_<token>]
std::optional<DataFile> ParseLogName(std::string_view name) {
  const auto parts = Split(name, '.');
  if (parts.size() != 4 || parts[2] != "log") return std::nullopt;
  const std::size_t id_end = parts[1].rfind('_');
  const auto tail = Split(parts[3], '_');
  if (id_end == std::string::npos || tail.empty() || tail.size() > 2) return std::nullopt;
  DataFile file{.file_id = parts[1].substr(0, id_end),
                .instant = parts[1].substr(id_end + 1),
                .log_version = ParseNumber<int>(tail[0]).value_or(0),
                .write_token = tail.size() == 2 ? tail[1] : ""};
  if (!file.is_log() || (tail.size() == 2 && !IsWriteToken(file.write_token))) return std::nullopt;
  return file;
}

// <file id>_<token>_<instant>.<format>
std::optional<DataFile> ParseBaseName(std::string_view name) {
  const auto parts = Split(name, '.');
  if (parts.size() != 2) return std::nullopt;
  const auto stem = Split(parts[0], '_');
  if (stem.size() != 3 || !IsWriteToken(stem[1])) return std::nullopt;
  return DataFile{.file_id = stem[0], .instant = stem[2], .write_token = stem[1]};
}

}  // namespace

std::optional<DataFile> ParseDataFileName(std::string_view name) {
  std::optional<DataFile> file = name.starts_with('.') ? ParseLogName(name) : ParseBaseName(name);
  if (!file || file->file_id.empty() || !IsDigits(file->instant) ||
      file->instant.size() < kShortestInstant)
    return std::nullopt;
  file->name = name;
  return file;
}

std::optional<DataFile> ParseCdcFileName(std::string_view name) {
  constexpr std::string_view kSuffix = ".cdc";
  auto file = name.ends_with(kSuffix)
                  ? ParseDataFileName(name.substr(0, name.size() - kSuffix.size()))
                  : std::nullopt;
  if (file) file->name = name;
  return file;
}

std::string WriteToken(int task, int attempt, std::string_view instant) {
  constexpr std::size_t kDigitsOfAnInt = 9;
  return std::format(
      "{}-{}-{}", task,
      ParseNumber<int>(instant.substr(instant.size() - std::min(instant.size(), kDigitsOfAnInt)))
          .value_or(0),
      attempt);
}

std::string BaseFileName(std::string_view file_id, std::string_view token,
                         std::string_view instant) {
  return std::format("{}_{}_{}.parquet", file_id, token, instant);
}

std::string LogFileName(std::string_view file_id, std::string_view token, std::string_view instant,
                        int version) {
  return std::format(".{}_{}.log.{}_{}", file_id, instant, version, token);
}

std::string CdcFileName(std::string_view file_id, std::string_view token,
                        std::string_view instant) {
  return LogFileName(file_id, token, instant) + ".cdc";
}

std::string NewFileId(Random& random) {
  const std::uint64_t high = random.Next();
  const std::uint64_t low = random.Next();
  // A version 4 UUID.
  const std::string id =
      std::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}-0", high >> 32, (high >> 16) & 0xFFFF,
                  high & 0xFFF, 0x8000 | (low >> 50), low & 0xFFFF'FFFF'FFFF);
  return BucketOfFileId(id) ? NewFileId(random) : id;
}

std::string BucketFileId(int bucket, Random* random) {
  return std::format(
      "{:08}{}", bucket,
      random != nullptr ? NewFileId(*random).substr(8) : "-0000-0000-0000-000000000000-0");
}

std::optional<int> BucketOfFileId(std::string_view file_id) {
  const std::string_view digits = file_id.substr(0, 8);
  return digits.starts_with("000") && IsDigits(digits) ? ParseNumber<int>(digits) : std::nullopt;
}

}  // namespace parka
