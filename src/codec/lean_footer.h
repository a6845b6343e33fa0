#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <arrow/io/type_fwd.h>

#include "codec/crc32.h"
#include "codec/properties.h"

namespace arrow {
class KeyValueMetadata;
}

// Hudi's bloom filter makes up most of a large file's footer, and Parka seldom needs it. So the
// longest value is written last, and then an entry of "SIZE:CRC", which lets a
// reader find that value from the end of the file, and pass over it.
namespace parka {

inline constexpr std::string_view kLongValueKey = "parka.long.value";

std::shared_ptr<arrow::KeyValueMetadata> ArrangeFooter(const Properties& footer);

struct LeanFooter {
  std::string thrift;  // In which the value before that entry is empty.
  CheckedSpan long_value;
};

// Empty unless the file has such a value.
std::optional<LeanFooter> ReadLeanFooter(arrow::io::RandomAccessFile& file);

}  // namespace parka
