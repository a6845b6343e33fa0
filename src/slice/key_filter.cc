#include "slice/key_filter.h"

#include <algorithm>

#include "base/text.h"
#include "codec/bloom_filter.h"
#include "slice/footer_keys.h"

namespace parka {

KeyFilter KeyFilter::RangeInFooter(const ColumnarFile& file) {
  return {file.FooterValue(kMinRecordKey), file.FooterValue(kMaxRecordKey)};
}

KeyFilter KeyFilter::InFooter(const ColumnarFile& file) {
  return {file.FooterValue(kMinRecordKey), file.FooterValue(kMaxRecordKey),
          file.FooterValue(kBloomFilterKey), file.FooterValue(kBloomTypeKey) == kDynamicBloomType};
}

bool KeyFilter::MayHoldAny(std::span<const std::string_view> keys) const {
  // Writers order by UTF-16 unit or by byte. The two agree when one side is ASCII.
  const bool has_range = min && max && IsAscii(*min) && IsAscii(*max);
  std::optional<BloomFilterView> filter;
  if (bloom) filter.emplace(*bloom, is_dynamic);
  return std::ranges::any_of(keys, [&](std::string_view key) {
    return (!has_range || (key >= *min && key <= *max)) && (!filter || filter->MayContain(key));
  });
}

}  // namespace parka
