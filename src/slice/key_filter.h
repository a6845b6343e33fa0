#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "codec/columnar_file.h"

namespace parka {

// What a base file's footer says of its keys. It only points to the texts.
struct KeyFilter {
  static KeyFilter RangeInFooter(const ColumnarFile& file);
  static KeyFilter InFooter(const ColumnarFile& file);

  // False only if the range or the bloom filter rules out every one of the keys. Throws
  // Error(kCorrupt), which does not name the file, if the filter is damaged.
  bool MayHoldAny(std::span<const std::string_view> keys) const;

  std::optional<std::string_view> min;
  std::optional<std::string_view> max;
  std::optional<std::string_view> bloom;
  bool is_dynamic = false;
};

}  // namespace parka
