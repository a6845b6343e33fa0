#include "slice/base_file_writer.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/metadata.h>

#include "base/fail.h"
#include "slice/footer_keys.h"
#include "slice/meta_columns.h"
#include "spill/scratch.h"
#include "storage/files.h"

namespace parka {
namespace {

constexpr std::int64_t kCheckedWholeBytes = 256 << 10;
constexpr std::int64_t kFewestKeptRows = 1024;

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

}  // namespace

BaseFileWriter::BaseFileWriter(const Runtime& runtime, const std::string& path,
                               const std::string& partition, const TableSchema& schema,
                               arrow::Compression::type compression, std::int64_t most_rows)
    : file_(*runtime.store, path),
      parquet_(schema.stored, StreamTo([this](std::string_view bytes) { file_.Append(bytes); }),
               {.compression = compression,
                .memory_bytes = Scratch(runtime).work_bytes() / 2,
                .executor = runtime.executor.get(),
                .key_column = kRecordKeyColumn,
                .constants = {{kPartitionColumn, partition},
                              {kFileNameColumn, std::string(FileName(path))}}}),
      filter_(most_rows),
      stamped_(StampedSchema(schema)),
      most_rows_(most_rows) {}

void BaseFileWriter::Write(const BatchPtr& stamped) {
  NoteKeys(*stamped);
  parquet_.Write(stamped);
}

void BaseFileWriter::WritePatched(const BaseFile& from, const Patch& patch) {
  const auto is_delete = [](const Patch::Edit& edit) { return !edit.replacement; };
  // A deleted key must leave no trace, not even in the filter or the prints.
  const bool has_keys = std::ranges::none_of(patch.edits, is_delete) && InheritKeys(from);
  for (const RowRange& group : from.row_groups()) {
    const std::span<const Patch::Edit> edits = EditsWithin(patch.edits, group.begin, group.end);
    if (std::ranges::any_of(edits, is_delete) || !IsWorthKeeping(from, group)) {
      for (std::int64_t position = group.begin; const BatchPtr& rows : from.Read(group, stamped_)) {
        const BatchPtr changed = ApplyEdits(rows, position, edits, patch.rows);
        has_keys ? parquet_.Write(changed) : Write(changed);
        position += rows->num_rows();
      }
      continue;
    }
    std::vector<std::int64_t> positions;
    RowRuns replacements;
    for (const Patch::Edit& edit : edits) {
      positions.push_back(edit.position);
      replacements.Add(*edit.replacement);
    }
    const BatchPtr rows = Gather(stamped_, patch.rows, replacements);
    Decoding(from.path(), ErrorKind::kCorrupt,
             [&] { parquet_.WritePatched(from.stored(), group, positions, rows); });
    if (has_keys) continue;
    for (const BatchPtr& keys :
         from.Read(group, arrow::schema({stamped_->GetFieldByName(kRecordKeyColumn)})))
      NoteKeys(*keys);
  }
}

// A small group is merged with those after it once they are half its size. A file that keeps being
// topped up then has few groups, and each of its rows is encoded only a few times.
bool BaseFileWriter::IsWorthKeeping(const BaseFile& from, const RowRange& group) const {
  const std::int64_t rows = group.end - group.begin;
  const std::int64_t bytes =
      from.stored().parquet()->footer->RowGroup(group.row_group)->total_byte_size();
  return rows >= ParquetOptions::kRowGroupRows / 2 || bytes >= ParquetOptions::kRowGroupBytes / 8 ||
         (rows >= kFewestKeptRows && rows > 2 * (most_rows_ - group.end));
}

bool BaseFileWriter::InheritKeys(const BaseFile& from) {
  const KeyFilter keys = from.key_filter();
  KeyPrintsBuilder prints;
  const auto adopt = [&] {
    return (most_rows_ < kFewestPrintedKeys || prints.Adopt(from.stored())) &&
           filter_.Adopt(*keys.bloom, from.rows());
  };
  if (!keys.min || !keys.max || !keys.bloom || !keys.is_dynamic ||
      !Decoding(from.path(), ErrorKind::kCorrupt, adopt))
    return false;
  prints_ = std::move(prints);
  min_key_ = *keys.min;
  max_key_ = *keys.max;
  rows_ = from.rows();
  return true;
}

void BaseFileWriter::NoteKeys(const arrow::RecordBatch& rows) {
  if (rows.num_rows() == 0) return;
  const auto keys =
      std::static_pointer_cast<arrow::StringArray>(rows.GetColumnByName(kRecordKeyColumn));
  filter_.Add(*keys);
  prints_.Add(*keys);
  std::string_view min = rows_ == 0 ? keys->GetView(0) : min_key_;
  std::string_view max = rows_ == 0 ? keys->GetView(0) : max_key_;
  for (std::int64_t row = 0; row < keys->length(); ++row) {
    const std::string_view key = keys->GetView(row);
    if (LessInJava(key, min)) min = key;
    if (LessInJava(max, key)) max = key;
  }
  min_key_ = std::string(min);
  max_key_ = std::string(max);
  rows_ += rows.num_rows();
}

void BaseFileWriter::Publish(WriteStat& stat) {
  Properties footer = {{kBloomFilterKey, filter_.Finish()}, {kBloomTypeKey, kDynamicBloomType}};
  if (rows_ > 0) footer.insert({{kMinRecordKey, min_key_}, {kMaxRecordKey, max_key_}});
  const std::int64_t offset = parquet_.AddAside({});
  if (auto prints = prints_.rows() == rows_ ? prints_.Finish(offset) : std::nullopt) {
    parquet_.AddAside(std::string_view(*prints->bytes));
    footer[kKeyPrintsKey] = std::move(prints->description);
  }
  // Pages have checksums of their own, so a reader of a large file need check only its end.
  if (file_.bytes() > kCheckedWholeBytes) file_.RestartChecksum();
  parquet_.Finish(std::move(footer));
  file_.Publish(stat);
  stat.rows = rows_;
}

}  // namespace parka
