#include "codec/parquet_reader.h"

#include <algorithm>
#include <mutex>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include "base/fail.h"
#include "codec/flat_decoder.h"
#include "codec/lean_footer.h"
#include "codec/list_decoder.h"
#include "codec/parquet_pages.h"

namespace parka {
namespace {

void CollectLeaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) CollectLeaves(child, leaves);
}

// The wanted columns of one row group: those that Parka decodes, and those that are left to Arrow.
struct GroupColumns {
  // `others` has the rest, and `read` gives the same rows of one of the former.
  BatchPtr Join(const BatchPtr& others, std::int64_t rows,
                const std::function<ArrayPtr(ColumnDecoder&)>& read) {
    arrow::ArrayVector columns = others ? others->columns() : arrow::ArrayVector();
    for (auto& [place, decoder] : own) columns.insert(columns.begin() + place, read(*decoder));
    return arrow::RecordBatch::Make(schema, rows, std::move(columns));
  }

  SchemaPtr schema;
  std::vector<std::pair<std::ptrdiff_t, std::unique_ptr<ColumnDecoder>>>
      own;  // By place in the schema.
  std::vector<int> other_fields;
  std::vector<int> other_leaves;
};

class ParquetFile final : public ColumnarFile {
 public:
  ParquetFile(std::shared_ptr<arrow::io::RandomAccessFile> file, std::int64_t batch_rows,
              std::int64_t buffer_bytes)
      : file_(std::move(file)), batch_rows_(batch_rows), buffer_bytes_(buffer_bytes) {
    parquet::ReaderProperties properties;
    properties.set_page_checksum_verification(true);
    if (buffer_bytes > 0) {
      properties.enable_buffered_stream();
      properties.set_buffer_size(buffer_bytes);
    }
    parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_batch_size(batch_rows);
    // Nanoseconds in 64 bits would overflow outside the years 1677 to 2262.
    arrow_properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    arrow_properties.set_arrow_extensions_enabled(false);
    if (const std::optional<LeanFooter> lean = ReadLeanFooter(*file_)) {
      auto size = static_cast<std::uint32_t>(lean->thrift.size());
      metadata_ = parquet::FileMetaData::Make(lean->thrift.data(), &size, properties);
      unread_ = lean->long_value;
    }
    reader_ = Check(parquet::arrow::FileReader::Make(
        arrow::default_memory_pool(),
        parquet::ParquetFileReader::Open(file_, properties, metadata_), arrow_properties));
    Check(reader_->GetSchema(&schema_));
    metadata_ = reader_->parquet_reader()->metadata();

    std::int64_t rows = 0;
    for (int group = 0; group < metadata_->num_row_groups(); ++group) {
      row_groups_.push_back({group, rows, rows + metadata_->RowGroup(group)->num_rows()});
      rows = row_groups_.back().end;
    }
  }

  SchemaPtr schema() const override { return schema_->RemoveMetadata(); }
  const std::vector<RowRange>& row_groups() const override { return row_groups_; }

  std::optional<std::string_view> FooterValue(std::string_view key) const override {
    const auto& footer = metadata_->key_value_metadata();
    const int index = footer ? footer->FindKey(key) : -1;
    if (index < 0) return std::nullopt;
    if (unread_.size == 0 || index + 1 != footer->FindKey(kLongValueKey))
      return footer->value(index);
    const std::scoped_lock lock(mutex_);
    if (!long_value_) {
      const BufferPtr bytes = Check(file_->ReadAt(unread_.offset, unread_.size));
      if (Crc32(std::string_view(*bytes)) != unread_.crc) return std::nullopt;
      long_value_ = bytes;
    }
    return std::string_view(*long_value_);
  }

  std::optional<Zones> ZonesOf(int row_group, const arrow::Field& column,
                               Grain grain) const override {
    const int index = schema_->GetFieldIndex(column.name());
    if (index < 0 || !schema_->field(index)->type()->Equals(column.type())) return std::nullopt;
    const parquet::arrow::SchemaField& field = reader_->manifest().schema_fields[index];
    if (!field.is_leaf()) return std::nullopt;
    const RowRange& rows = row_groups_[row_group];
    return grain == Grain::kRowGroup
               ? RowGroupZone(*metadata_, rows, field.column_index, column.type())
               : PageZones(*file_, metadata_, rows, field.column_index, column.type());
  }

  std::optional<ParquetBytes> parquet() const override {
    return ParquetBytes{file_.get(), metadata_.get(), unread_};
  }

  BatchStream Read(const RowRange& rows, const arrow::Schema& wanted) const override {
    const RowRange& group = row_groups_[rows.row_group];
    const std::int64_t begin = rows.begin - group.begin;
    const std::int64_t end = rows.end - group.begin;
    const bool is_part = begin > 0 || rows.end < group.end;
    PageTest overlaps;
    if (is_part) overlaps = [=](auto first, auto last) { return first < end && last > begin; };
    const auto columns = std::make_shared<GroupColumns>(Prepare(group, wanted, overlaps));

    BatchStream others;
    if (!columns->other_fields.empty()) {
      others = is_part ? StreamOf(ReadPages(*file_, *reader_, group, rows, columns->other_fields))
                       : ReadWithArrow(group, columns->other_leaves);
    }
    return [columns, others, row = begin, end, batch_rows = batch_rows_]() mutable -> BatchPtr {
      const BatchPtr rest = others ? others() : nullptr;
      const std::int64_t count =
          others ? (rest ? rest->num_rows() : 0) : std::min(batch_rows, end - row);
      if (count > end - row || count < 0 || (count == 0 && row < end))
        Fail(ErrorKind::kCorrupt, "a row group does not hold as many rows as the footer says");
      if (count == 0) return nullptr;
      row += count;
      return columns->Join(rest, count,
                           [&](ColumnDecoder& decoder) { return decoder.Read(row - count, row); });
    };
  }

  BatchPtr Pick(int row_group, std::span<const std::int64_t> positions,
                const arrow::Schema& wanted) const override {
    const RowRange& group = row_groups_[row_group];
    std::vector<std::int64_t> rows;
    for (const std::int64_t position : positions) rows.push_back(position - group.begin);
    GroupColumns columns = Prepare(group, wanted, [&](std::int64_t first, std::int64_t end) {
      const auto next = std::ranges::lower_bound(rows, first);
      return next != rows.end() && *next < end;
    });
    arrow::FieldVector others;
    for (const int index : columns.other_fields) others.push_back(schema_->field(index));
    return columns.Join(
        others.empty() ? nullptr : ColumnarFile::Pick(row_group, positions, arrow::Schema(others)),
        std::ssize(rows), [&](ColumnDecoder& decoder) { return decoder.Pick(rows); });
  }

 private:
  using PageTest = std::function<bool(std::int64_t, std::int64_t)>;

  // Null for a column that is left to Arrow. Adds what it will read to `needed`.
  std::unique_ptr<ColumnDecoder> DecoderFor(const parquet::arrow::SchemaField& field,
                                            const parquet::RowGroupMetaData& group,
                                            const PageTest& is_wanted,
                                            std::vector<arrow::io::ReadRange>& needed) const {
    const std::optional<int> leaf = OnlyLeafOf(field);
    if (!leaf) return nullptr;
    const auto chunk = group.ColumnChunk(*leaf);
    const parquet::ColumnDescriptor& stored = *group.schema()->Column(*leaf);
    if (const auto flat = FlatColumn::Of(stored, field.field->type());
        flat && FlatDecoder::Knows(chunk->encodings())) {
      std::vector<PageRun> runs = FindPages(*file_, *chunk, group.num_rows(), is_wanted);
      for (const PageRun& run : runs) needed.push_back(run.bytes);
      return std::make_unique<FlatDecoder>(*flat, chunk->compression(),
                                           PageCursor(file_, std::move(runs), buffer_bytes_));
    }
    const auto list = ListColumn::Of(stored, *field.field);
    if (!list || !ListDecoder::Knows(chunk->encodings())) return nullptr;
    std::vector<PageRun> pages = IndexedPages(*file_, *chunk, group.num_rows());
    if (pages.empty()) return nullptr;
    for (const PageRun& page : pages) {
      if (!is_wanted || is_wanted(page.first_row, page.end_row)) needed.push_back(page.bytes);
    }
    return std::make_unique<ListDecoder>(*list, chunk->compression(), file_, std::move(pages),
                                         chunk->num_values());
  }

  GroupColumns Prepare(const RowRange& group, const arrow::Schema& wanted,
                       const PageTest& is_wanted) const {
    const auto chunks = metadata_->RowGroup(group.row_group);
    GroupColumns columns;
    arrow::FieldVector fields;
    std::vector<arrow::io::ReadRange> needed;
    for (int i = 0; i < schema_->num_fields(); ++i) {
      if (wanted.GetFieldIndex(schema_->field(i)->name()) < 0) continue;
      const parquet::arrow::SchemaField& field = reader_->manifest().schema_fields[i];
      if (auto decoder = DecoderFor(field, *chunks, is_wanted, needed)) {
        columns.own.emplace_back(fields.size(), std::move(decoder));
      } else {
        columns.other_fields.push_back(i);
        CollectLeaves(field, columns.other_leaves);
      }
      fields.push_back(field.field);
    }
    columns.schema = arrow::schema(std::move(fields));
    if (buffer_bytes_ > 0) return columns;

    // A remote file can then fetch neighbours in one request, and the rest side by side.
    if (!is_wanted && !columns.other_leaves.empty()) {
      needed.append_range(Check(reader_->parquet_reader()->GetReadRanges(
          {group.row_group}, columns.other_leaves, /*hole_size_limit=*/0, /*range_size_limit=*/1)));
    }
    std::ranges::sort(needed, {}, &arrow::io::ReadRange::offset);
    Check(file_->WillNeed(needed));
    return columns;
  }

  BatchStream ReadWithArrow(const RowRange& group, const std::vector<int>& leaves) const {
    // The batches' reader only points to the file's.
    const std::shared_ptr batches = Check(reader_->GetRecordBatchReader({group.row_group}, leaves));
    return [held = std::pair(reader_, batches)] { return Check(held.second->Next()); };
  }

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::int64_t batch_rows_;
  std::int64_t buffer_bytes_;
  std::shared_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  SchemaPtr schema_;
  std::vector<RowRange> row_groups_;
  CheckedSpan unread_;
  mutable std::mutex mutex_;
  mutable BufferPtr long_value_;
};

}  // namespace

std::unique_ptr<ColumnarFile> OpenParquet(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                          std::int64_t batch_rows, std::int64_t buffer_bytes) {
  return std::make_unique<ParquetFile>(std::move(file), batch_rows, buffer_bytes);
}

}  // namespace parka
