#include "slice/base_file.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/text.h"
#include "codec/bloom_filter.h"
#include "codec/parquet_reader.h"
#include "slice/footer_keys.h"

namespace parka {
namespace {

std::unique_ptr<ColumnarFile> OpenColumnar(Store& store, const std::string& path) {
  if (path.ends_with(".parquet")) return OpenParquet(store.Open(path));
  Fail(ErrorKind::kUnsupported, "the base file format {} is not supported",
       Quote(path.substr(path.rfind('.') + 1)));
}

}  // namespace

BaseFile::BaseFile(const Snapshot& snapshot, const std::string& partition, const DataFile& file)
    : path_(snapshot.table().DataPath(partition, file.name)),
      adapter_(snapshot, partition, file.instant),
      file_(Decoding(path_, ErrorKind::kCorrupt,
                     [&] { return OpenColumnar(snapshot.table().store(), path_); })) {}

std::vector<BatchPtr> BaseFile::Read(const RowRange& rows, const SchemaPtr& columns) const {
  return Decoding(path_, ErrorKind::kCorrupt, [&] {
    std::vector<BatchPtr> batches = Drain(file_->Read(rows, *adapter_.StoredColumns(*columns)));
    for (BatchPtr& batch : batches) batch = adapter_.Adapt(batch, columns);
    return batches;
  });
}

bool BaseFile::MayHoldAny(std::span<const std::string_view> keys) const {
  const auto min = file_->FooterValue(kMinRecordKey);
  const auto max = file_->FooterValue(kMaxRecordKey);
  // Writers order by UTF-16 unit or by byte. The two agree when one side is ASCII.
  const bool has_range = min && max && IsAscii(*min) && IsAscii(*max);
  std::optional<BloomFilterView> filter;
  return Decoding(path_, ErrorKind::kCorrupt, [&] {
    if (const auto base64 = file_->FooterValue(kBloomFilterKey)) {
      filter.emplace(*base64, file_->FooterValue(kBloomTypeKey) == kDynamicBloomType);
    }
    return std::ranges::any_of(keys, [&](std::string_view key) {
      return (!has_range || (key >= *min && key <= *max)) && (!filter || filter->MayContain(key));
    });
  });
}

}  // namespace parka
