#pragma once

namespace parka {

// What Hudi keeps in the footer of a base file.
inline constexpr const char* kBloomFilterKey = "org.apache.hudi.bloomfilter";
inline constexpr const char* kBloomTypeKey = "hoodie_bloom_filter_type_code";
inline constexpr const char* kDynamicBloomType = "DYNAMIC_V0";
inline constexpr const char* kMinRecordKey = "hoodie_min_record_key";
inline constexpr const char* kMaxRecordKey = "hoodie_max_record_key";

}  // namespace parka
