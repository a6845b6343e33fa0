#pragma once

#include <cstdint>
#include <string_view>

namespace parka {

// Carries on from `crc`, which is that of the bytes before.
std::uint32_t Crc32(std::string_view bytes, std::uint32_t crc = 0);

// Bytes of a file whose CRC-32 is known without reading them.
struct CheckedSpan {
  std::int64_t offset = 0;
  std::int64_t size = 0;
  std::uint32_t crc = 0;
};

std::uint32_t Crc32(const CheckedSpan& bytes, std::uint32_t crc);

}  // namespace parka
