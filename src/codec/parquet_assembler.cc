#include "codec/parquet_assembler.h"

#include <arrow/buffer.h>
#include <parquet/file_writer.h>
#include <parquet/size_statistics.h>

#include "base/fail.h"
#include "codec/lean_footer.h"

namespace parka {

ParquetAssembler::ParquetAssembler(std::shared_ptr<parquet::SchemaDescriptor> schema,
                                   const std::shared_ptr<parquet::WriterProperties>& properties,
                                   std::shared_ptr<arrow::io::OutputStream> out)
    : schema_(std::move(schema)),
      out_(std::move(out)),
      metadata_(parquet::FileMetaDataBuilder::Make(schema_.get(), properties)),
      indexes_(parquet::PageIndexBuilder::Make(schema_.get())) {}

std::int64_t ParquetAssembler::AddAside(std::string_view bytes) {
  // Not in the constructor, so that a writer that fails early has written nothing.
  if (position_ == 0) {
    constexpr std::string_view kMagic = "PAR1";
    Check(out_->Write(kMagic));
    position_ = kMagic.size();
  }
  if (!bytes.empty()) Check(out_->Write(bytes));
  return std::exchange(position_, position_ + std::ssize(bytes));
}

void ParquetAssembler::BeginGroup(std::int64_t rows) {
  group_ = metadata_->AppendRowGroup();
  group_->set_num_rows(rows);
  group_plain_bytes_ = 0;
  indexes_->AppendRowGroup();
}

void ParquetAssembler::AddChunk(const ParquetChunk& chunk) {
  const std::int64_t offset = AddAside(std::string_view(*chunk.bytes));
  parquet::ColumnChunkMetaDataBuilder& column = *group_->NextColumnChunk();
  if (parquet::EncodedStatistics statistics = chunk.statistics; statistics.is_set()) {
    statistics.set_is_signed(column.descr()->sort_order() == parquet::SortOrder::SIGNED);
    // A bound that is too long is left out, never shortened.
    if (statistics.has_min) statistics.is_min_value_exact = statistics.is_max_value_exact = true;
    column.SetStatistics(statistics);
  }
  const bool has_dictionary = chunk.dictionary_bytes > 0;
  std::map<parquet::Encoding::type, std::int32_t> dictionary_encodings;
  if (has_dictionary) dictionary_encodings[parquet::Encoding::PLAIN] = 1;
  column.Finish(chunk.values, has_dictionary ? offset : 0, /*index_page_offset=*/-1,
                offset + chunk.dictionary_bytes, chunk.bytes->size(), chunk.plain_bytes,
                has_dictionary,
                has_dictionary && chunk.page_encodings.contains(parquet::Encoding::PLAIN),
                dictionary_encodings, chunk.page_encodings);
  group_plain_bytes_ += chunk.plain_bytes;

  // The builder drops a column index in which some page has no statistics.
  parquet::ColumnIndexBuilder& bounds = *indexes_->GetColumnIndexBuilder(group_->current_column());
  parquet::OffsetIndexBuilder& places = *indexes_->GetOffsetIndexBuilder(group_->current_column());
  std::int64_t place = chunk.dictionary_bytes;
  std::int64_t row = 0;
  for (const ParquetChunk::Page& page : chunk.pages) {
    bounds.AddPage(page.statistics, {});
    places.AddPage(place, static_cast<std::int32_t>(page.bytes), row);
    place += page.bytes;
    row += page.rows;
  }
  bounds.Finish();
  places.Finish(offset);
}

void ParquetAssembler::EndGroup() { group_->Finish(group_plain_bytes_); }

void ParquetAssembler::Finish(const Properties& footer) {
  AddAside({});
  indexes_->Finish();
  const auto [bounds, places] = indexes_->WriteTo(out_.get());
  metadata_->SetIndexLocations(parquet::IndexKind::kColumnIndex, bounds);
  metadata_->SetIndexLocations(parquet::IndexKind::kOffsetIndex, places);
  parquet::WriteFileMetaData(*metadata_->Finish(ArrangeFooter(footer)), out_.get());
}

}  // namespace parka
