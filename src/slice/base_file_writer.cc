#include "slice/base_file_writer.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "schema/value_parse.h"
#include "slice/footer_keys.h"
#include "slice/meta_columns.h"
#include "spill/scratch.h"
#include "storage/files.h"

namespace parka {
namespace {

constexpr std::int64_t kCheckedWholeBytes = 256 << 10;

// Java compares UTF-16 units, among which the characters from U+10000 come before U+E000 to U+FFFF.
// In UTF-8 the former begin with the bytes from F0, and the latter with EE and EF.
bool LessInJava(std::string_view left, std::string_view right) {
  const auto [l, r] = std::ranges::mismatch(left, right);
  if (l == left.end() || r == right.end()) return left.size() < right.size();
  const auto rank = [](unsigned char byte) {
    return byte == 0xEE || byte == 0xEF ? byte + 0x100 : byte;
  };
  return rank(*l) < rank(*r);
}

// As a dictionary, a constant column costs next to nothing to encode.
ArrayPtr Repeat(const ArrayPtr& one_string, std::int64_t rows) {
  return std::make_shared<arrow::DictionaryArray>(arrow::dictionary(arrow::int32(), arrow::utf8()),
                                                  RepeatParsed("0", arrow::int32(), rows),
                                                  one_string);
}

}  // namespace

BaseFileWriter::BaseFileWriter(const Runtime& runtime, const std::string& path,
                               const std::string& partition, const TableSchema& schema,
                               arrow::Compression::type compression, std::int64_t most_rows)
    : file_(*runtime.store, path),
      parquet_(schema.stored, StreamTo([this](std::string_view bytes) { file_.Append(bytes); }),
               compression, Scratch(runtime).work_bytes() / 2),
      filter_(most_rows),
      partition_(RepeatParsed(partition, arrow::utf8(), 1)),
      file_name_(RepeatParsed(FileName(path), arrow::utf8(), 1)) {}

void BaseFileWriter::Write(const arrow::RecordBatch& stamped) {
  const std::int64_t rows = stamped.num_rows();
  if (rows == 0) return;
  const auto keys =
      std::static_pointer_cast<arrow::StringArray>(stamped.GetColumnByName(kRecordKeyColumn));
  filter_.Add(*keys);
  WidenKeyRange(*keys);
  parquet_.Write(WithPlace(stamped, Repeat(partition_, rows), Repeat(file_name_, rows)));
  rows_ += rows;
}

void BaseFileWriter::WidenKeyRange(const arrow::StringArray& keys) {
  std::string_view min = rows_ == 0 ? keys.GetView(0) : min_key_;
  std::string_view max = rows_ == 0 ? keys.GetView(0) : max_key_;
  for (std::int64_t row = 0; row < keys.length(); ++row) {
    const std::string_view key = keys.GetView(row);
    if (LessInJava(key, min)) min = key;
    if (LessInJava(max, key)) max = key;
  }
  min_key_ = std::string(min);
  max_key_ = std::string(max);
}

void BaseFileWriter::Publish(WriteStat& stat) {
  Properties footer = {{kBloomFilterKey, filter_.Finish()}, {kBloomTypeKey, kDynamicBloomType}};
  if (rows_ > 0) footer.insert({{kMinRecordKey, min_key_}, {kMaxRecordKey, max_key_}});
  parquet_.Flush();
  // Pages have checksums of their own, so a reader of a large file need check only its end.
  if (file_.bytes() > kCheckedWholeBytes) file_.RestartChecksum();
  parquet_.Finish(footer);
  file_.Publish(stat);
  stat.rows = rows_;
}

}  // namespace parka
