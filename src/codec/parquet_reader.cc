#include "codec/parquet_reader.h"

#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include "base/fail.h"

namespace parka {
namespace {

void CollectLeaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) CollectLeaves(child, leaves);
}

class ParquetFile final : public ColumnarFile {
 public:
  ParquetFile(std::shared_ptr<arrow::io::RandomAccessFile> file, std::int64_t batch_rows) {
    parquet::ReaderProperties properties;
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_batch_size(batch_rows);
    // Nanoseconds in 64 bits would overflow outside the years 1677 to 2262.
    arrow_properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    arrow_properties.set_arrow_extensions_enabled(false);
    reader_ = Check(parquet::arrow::FileReader::Make(
        arrow::default_memory_pool(), parquet::ParquetFileReader::Open(std::move(file), properties),
        arrow_properties));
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
    return index < 0 ? std::nullopt : std::optional<std::string_view>(footer->value(index));
  }

  BatchStream Read(const RowRange& rows, const arrow::Schema& wanted) const override {
    std::vector<int> leaves;
    for (const auto& field : reader_->manifest().schema_fields) {
      if (wanted.GetFieldIndex(field.field->name()) >= 0) CollectLeaves(field, leaves);
    }
    const std::shared_ptr<arrow::RecordBatchReader> batches =
        Check(reader_->GetRecordBatchReader({rows.row_group}, leaves));
    return [file = reader_, batches, left = rows.end - rows.begin]() mutable {
      BatchPtr batch = Check(batches->Next());
      left -= batch ? batch->num_rows() : 0;
      if (left < 0 || (!batch && left > 0)) {
        Fail(ErrorKind::kCorrupt, "a row group does not hold as many rows as the footer says");
      }
      return batch;
    };
  }

 private:
  std::shared_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  SchemaPtr schema_;
  std::vector<RowRange> row_groups_;
};

}  // namespace

std::unique_ptr<ColumnarFile> OpenParquet(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                          std::int64_t batch_rows) {
  return std::make_unique<ParquetFile>(std::move(file), batch_rows);
}

}  // namespace parka
