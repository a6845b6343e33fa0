#include "codec/lean_footer.h"

#include <algorithm>
#include <format>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>

#include "base/fail.h"
#include "base/text.h"
#include "codec/bytes.h"

namespace parka {
namespace {

constexpr std::int64_t kShortestLongValue = 64 << 10;

// After the entries come only the writer's name and three bytes for each column.
constexpr std::int64_t kFooterEndBytes = 16 << 10;
constexpr std::int64_t kTrailerBytes = 8;

}  // namespace

std::shared_ptr<arrow::KeyValueMetadata> ArrangeFooter(const Properties& footer) {
  const auto longest =
      std::ranges::max_element(footer, {}, [](const auto& entry) { return entry.second.size(); });
  const bool is_long = longest != footer.end() && std::ssize(longest->second) >= kShortestLongValue;
  auto pairs = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [key, value] : footer) {
    if (!is_long || key != longest->first) pairs->Append(key, value);
  }
  if (is_long) {
    pairs->Append(longest->first, longest->second);
    pairs->Append(std::string(kLongValueKey),
                  std::format("{}:{}", longest->second.size(), Crc32(longest->second)));
  }
  return pairs;
}

// In Thrift's compact form, 0x18 begins the next field as a string, and 0 ends an entry.
std::optional<LeanFooter> ReadLeanFooter(arrow::io::RandomAccessFile& file) {
  const std::int64_t size = Check(file.GetSize());
  if (size < kShortestLongValue) return std::nullopt;
  const BufferPtr last = Check(file.ReadAt(size - kFooterEndBytes, kFooterEndBytes));
  const std::string_view end = std::string_view(*last).substr(0, kFooterEndBytes - kTrailerBytes);
  ByteCursor trailer(std::string_view(*last).substr(end.size()));
  const std::int64_t begin = size - kTrailerBytes - trailer.LittleEndian<std::uint32_t>();
  const std::string mark =
      std::format("{}\x18{}{}\x18", '\0', static_cast<char>(kLongValueKey.size()), kLongValueKey);
  const std::size_t at = end.rfind(mark);
  if (trailer.rest() != "PAR1" || begin < 0 || at == std::string_view::npos) return std::nullopt;

  const std::string_view rest = end.substr(std::min(at + mark.size() + 1, end.size()));
  const std::vector<std::string> parts = Split(rest.substr(0, rest.find('\0')), ':');
  const auto bytes = parts.size() == 2 ? ParseNumber<std::uint32_t>(parts[0]) : std::nullopt;
  const auto crc = bytes ? ParseNumber<std::uint32_t>(parts[1]) : std::nullopt;
  if (!crc) return std::nullopt;
  const std::int64_t offset = size - kFooterEndBytes + static_cast<std::int64_t>(at) - *bytes;
  if (offset <= begin) return std::nullopt;

  // A tool that copies the entries may have put them in another order.
  ByteSink length;
  length.AppendValue('\x18');
  PutVarint(*bytes, length);
  LeanFooter lean{Check(file.ReadAt(begin, offset - begin))->ToString(), {offset, *bytes, *crc}};
  if (!lean.thrift.ends_with(length.view())) return std::nullopt;
  lean.thrift.resize(lean.thrift.size() - length.size() + 1);
  lean.thrift += '\0';
  lean.thrift += end.substr(at);
  return lean;
}

}  // namespace parka
