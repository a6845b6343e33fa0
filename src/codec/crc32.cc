#include "codec/crc32.h"

#include <libdeflate.h>
#include <zlib.h>

#include <memory>

namespace parka {

// Four times as fast as Arrow's. It takes a null pointer for a request to start again.
std::uint32_t Crc32(std::string_view bytes, std::uint32_t crc) {
  return bytes.empty() ? crc : libdeflate_crc32(crc, std::to_address(bytes.begin()), bytes.size());
}

std::uint32_t Crc32(const CheckedSpan& bytes, std::uint32_t crc) {
  return crc32_combine(crc, bytes.crc, bytes.size);
}

}  // namespace parka
