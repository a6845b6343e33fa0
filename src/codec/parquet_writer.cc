#include "codec/parquet_writer.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/schema.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "codec/column_encoder.h"
#include "codec/parquet_assembler.h"
#include "schema/table_schema.h"

namespace parka {
namespace {

constexpr const char* kLayoutKey = "parka.layout";
constexpr std::string_view kLayout = "1";

constexpr std::int64_t kKeyPageRows = 1024;

// Below this, handing columns to other threads costs more than it saves.
constexpr std::int64_t kFewestSharedRows = 2048;

bool AreSameTexts(const arrow::Array& left, const arrow::Array& right) {
  return left.length() == 0 ||
         (left.RangeEquals(0, 1, 0, right) && (left.data() == right.data() || left.Equals(right)));
}

}  // namespace

bool HasOwnLayout(const ColumnarFile& file) { return file.FooterValue(kLayoutKey) == kLayout; }

struct ParquetWriter::Column {
  ColumnEncoder encoder;
  int place;  // In the batches, or -1 for a constant.
};

ParquetWriter::ParquetWriter(const SchemaPtr& schema, std::shared_ptr<arrow::io::OutputStream> out,
                             ParquetOptions options)
    : options_(std::move(options)) {
  const auto properties = ParquetProperties(options_.compression);
  std::shared_ptr<parquet::SchemaDescriptor> leaves;
  Check(parquet::arrow::ToParquetSchema(schema.get(), *properties, *ArrowParquetProperties(),
                                        &leaves));
  file_ = std::make_unique<ParquetAssembler>(leaves, properties, std::move(out));

  columns_.reserve(schema->num_fields());
  for (int i = 0, leaf = 0, place = 0; i < schema->num_fields(); ++i) {
    const std::string& name = schema->field(i)->name();
    const parquet::schema::Node* root = leaves->group_node()->field(i).get();
    ColumnEncoder encoder{.field = schema->field(i),
                          .first_leaf = leaf,
                          .style = {options_.compression, name != kSequenceColumn}};
    encoder.flat = FlatColumn::Of(*leaves->Column(leaf), encoder.field->type());
    encoder.list = ListColumn::Of(*leaves->Column(leaf), *encoder.field);
    while (leaf < leaves->num_columns() && leaves->GetColumnRoot(leaf) == root) ++leaf;
    encoder.leaves = leaf - encoder.first_leaf;
    const bool is_key = !options_.key_column.empty() && name == options_.key_column;
    if (is_key) encoder.style.page_rows = kKeyPageRows;
    columns_.push_back({std::move(encoder), options_.constants.contains(name) ? -1 : place++});
    if (is_key) key_ = &columns_.back();
  }
}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::Write(const BatchPtr& batch) {
  for (std::int64_t offset = 0; offset < batch->num_rows();) {
    const BatchPtr part = batch->Slice(offset, ParquetOptions::kRowGroupRows - pending_rows_);
    offset += part->num_rows();
    pending_.push_back(part);
    pending_rows_ += part->num_rows();
    pending_bytes_ += Check(arrow::util::ReferencedBufferSize(*part));
    if (pending_rows_ == ParquetOptions::kRowGroupRows ||
        pending_bytes_ >= std::min(options_.memory_bytes, ParquetOptions::kRowGroupBytes))
      Flush();
  }
}

void ParquetWriter::Flush() {
  if (pending_.empty()) return;
  const auto arrays_of = [&](const Column& column) {
    std::vector<ArrayPtr> arrays;
    for (const BatchPtr& batch : pending_) arrays.push_back(batch->column(column.place));
    return arrays;
  };
  const std::vector<ArrayPtr> keys = key_ != nullptr ? arrays_of(*key_) : std::vector<ArrayPtr>();
  WriteGroup(pending_rows_, [&](const Column& column) {
    const std::vector<ArrayPtr> arrays = arrays_of(column);
    const auto are_same = [](const ArrayPtr& a, const ArrayPtr& b) { return AreSameTexts(*a, *b); };
    return MayBeTwin(column) && std::ranges::equal(arrays, keys, are_same)
               ? Chunks()
               : column.encoder.Encode(arrays);
  });
  pending_.clear();
  pending_rows_ = 0;
  pending_bytes_ = 0;
}

bool ParquetWriter::CanPatch(const ColumnarFile& from) const {
  const std::optional<ParquetBytes> bytes = from.parquet();
  return bytes && key_ != nullptr && HasOwnLayout(from) && !from.row_groups().empty() &&
         bytes->footer->schema()->Equals(file_->schema()) &&
         bytes->footer->RowGroup(0)->ColumnChunk(0)->compression() == options_.compression &&
         std::ranges::equal(from.schema()->fields(), columns_,
                            [](const auto& field, const Column& column) {
                              return field->type()->Equals(column.encoder.field->type());
                            });
}

void ParquetWriter::WritePatched(const ColumnarFile& from, const RowRange& group,
                                 std::span<const std::int64_t> positions,
                                 const BatchPtr& replacements) {
  Flush();
  const auto stored = from.parquet()->footer->RowGroup(group.row_group);
  std::vector<arrow::io::ReadRange> ranges;
  for (int leaf = 0; leaf < stored->num_columns(); ++leaf)
    ranges.push_back(RangeOf(*stored->ColumnChunk(leaf)));
  Check(from.parquet()->file->WillNeed(ranges));

  std::vector<std::int64_t> rows;
  for (const std::int64_t position : positions) rows.push_back(position - group.begin);
  Chunks keys = key_->encoder.Copy(from, group);
  WriteGroup(group.end - group.begin, [&](const Column& column) {
    if (&column == key_) return keys;
    if (rows.empty()) return column.encoder.Copy(from, group);
    const ArrayPtr values = replacements->column(column.place);
    if (MayBeTwin(column) && AreSameTexts(*values, *replacements->column(key_->place))) {
      Chunks copy = column.encoder.Copy(from, group);
      if (copy[0].bytes->Equals(*keys[0].bytes)) return copy;
    }
    return column.encoder.Patch(from, group, rows, values);
  });
}

bool ParquetWriter::MayBeTwin(const Column& column) const {
  return key_ != nullptr && &column != key_ && column.encoder.style.has_statistics &&
         column.encoder.field->type()->id() == arrow::Type::STRING &&
         column.encoder.field->nullable() == key_->encoder.field->nullable();
}

void ParquetWriter::WriteGroup(std::int64_t rows,
                               const std::function<Chunks(const Column&)>& encode) {
  std::vector<Chunks> encoded(columns_.size());
  const auto work = [&](std::size_t i) {
    const ColumnEncoder& encoder = columns_[i].encoder;
    encoded[i] = columns_[i].place >= 0
                     ? encode(columns_[i])
                     : Chunks{EncodeConstant(*encoder.flat, encoder.style,
                                             options_.constants.at(encoder.field->name()), rows)};
  };
  if (options_.executor != nullptr && rows >= kFewestSharedRows) {
    ParallelFor(*options_.executor, columns_.size(), work);
  } else {
    for (std::size_t i = 0; i < columns_.size(); ++i) work(i);
  }

  file_->BeginGroup(rows);
  for (const Chunks& chunks : encoded) {
    const bool is_twin = chunks.empty() && key_ != nullptr;
    for (const ParquetChunk& chunk : is_twin ? encoded[key_ - columns_.data()] : chunks)
      file_->AddChunk(chunk);
  }
  file_->EndGroup();
}

std::int64_t ParquetWriter::AddAside(std::string_view bytes) {
  Flush();
  return file_->AddAside(bytes);
}

void ParquetWriter::Finish(Properties footer) {
  Flush();
  if (key_ != nullptr) footer[kLayoutKey] = kLayout;
  file_->Finish(footer);
}

}  // namespace parka
