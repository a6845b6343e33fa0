#include "codec/log_file.h"

#include <optional>

#include <arrow/buffer.h>

#include "base/fail.h"
#include "codec/bytes.h"

namespace parka {
namespace {

constexpr std::string_view kMagic = "#HUDI#";
constexpr std::int32_t kFormatVersion = 1;
constexpr std::int64_t kSizeBytes = 8;

// What lies between the size and the trailer of the block that `rest` begins with, if it is whole.
std::optional<std::string_view> FindBody(std::string_view rest) {
  if (!rest.starts_with(kMagic) || rest.size() < kMagic.size() + kSizeBytes) return std::nullopt;
  ByteCursor in(rest.substr(kMagic.size()));
  const auto size = in.BigEndian<std::int64_t>();
  if (size < kSizeBytes || size > std::ssize(in.rest())) return std::nullopt;
  const std::string_view body = in.Take(size - kSizeBytes);
  if (in.BigEndian<std::int64_t>() != size + std::ssize(kMagic)) return std::nullopt;
  return body;
}

std::map<BlockHeader, std::string> ReadHeaders(ByteCursor& in) {
  std::map<BlockHeader, std::string> headers;
  for (auto count = in.BigEndian<std::uint32_t>(); count > 0; --count) {
    const auto key = in.BigEndian<std::uint32_t>();
    if (key > std::to_underlying(BlockHeader::kPositionsBaseInstant)) {
      Fail(ErrorKind::kUnsupported, "a log block has the unknown header {}", key);
    }
    headers[static_cast<BlockHeader>(key)] = in.Take(in.BigEndian<std::int32_t>());
  }
  return headers;
}

LogBlock ReadBlock(const BufferPtr& file, std::string_view body) {
  ByteCursor in(body);
  if (const auto version = in.BigEndian<std::int32_t>(); version != kFormatVersion) {
    Fail(ErrorKind::kUnsupported, "a log block has the unknown format version {}", version);
  }
  const auto type = in.BigEndian<std::uint32_t>();
  if (type > std::to_underlying(BlockType::kCdc)) {
    Fail(ErrorKind::kUnsupported, "a log block has the unknown type {}", type);
  }
  LogBlock block{.type = static_cast<BlockType>(type), .headers = ReadHeaders(in)};
  const std::string_view content = in.Take(in.BigEndian<std::int64_t>());
  block.content = arrow::SliceBuffer(file, std::to_address(content.begin()) - file->data_as<char>(),
                                     std::ssize(content));
  ReadHeaders(in);  // The footer.
  if (!in.empty()) FailOnBytes("a log block is longer than its parts");
  return block;
}

}  // namespace

std::string_view LogBlock::Header(BlockHeader key) const {
  const auto found = headers.find(key);
  return found == headers.end() ? std::string_view() : found->second;
}

std::vector<LogBlock> ParseLogFile(const BufferPtr& file) {
  const std::string_view bytes(*file);
  std::vector<LogBlock> blocks;
  for (std::size_t offset = 0, end = 0; offset < bytes.size(); offset = end) {
    if (const auto body = FindBody(bytes.substr(offset))) {
      blocks.push_back(ReadBlock(file, *body));
      end = offset + kMagic.size() + body->size() + (2 * kSizeBytes);
    } else {
      blocks.push_back({.type = BlockType::kCorrupt});
      end = std::min(bytes.find(kMagic, offset + 1), bytes.size());
    }
    blocks.back().offset = static_cast<std::int64_t>(offset);
    blocks.back().end = static_cast<std::int64_t>(end);
  }
  return blocks;
}

BufferPtr EncodeLogBlock(const LogBlock& block) {
  ByteSink head;
  PutInt32(kFormatVersion, head);
  PutInt32(std::to_underlying(block.type), head);
  PutInt32(std::ssize(block.headers), head);
  for (const auto& [key, value] : block.headers) {
    PutInt32(std::to_underlying(key), head);
    PutInt32(std::ssize(value), head);
    head.Append(value);
  }
  PutInt64(block.content->size(), head);

  constexpr std::int64_t kFooterBytes = 4;
  const std::int64_t size = std::ssize(head) + block.content->size() + kFooterBytes + kSizeBytes;
  ByteSink out;
  out.Reserve(kMagic.size() + kSizeBytes + size);
  out.Append(kMagic);
  PutInt64(size, out);
  out.Append(head.view());
  out.Append(std::string_view(*block.content));
  PutInt32(0, out);  // The footer has no entries.
  PutInt64(size + std::ssize(kMagic), out);
  return out.Finish();
}

}  // namespace parka
