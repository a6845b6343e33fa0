#include "codec/parquet_pages.h"

#include <algorithm>
#include <map>

#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/page_index.h>

#include "base/fail.h"

namespace parka {
namespace {

// The first page to decode and the one after the last, by leaf column.
using PageSpans = std::map<int, std::pair<std::ptrdiff_t, std::ptrdiff_t>>;

// Arrow's reader cannot be asked for a range of rows. It can be given a view of the file in which
// the other pages do not appear, which is what these two classes are.
class GroupView final : public parquet::RowGroupReader::Contents {
 public:
  GroupView(std::shared_ptr<parquet::RowGroupReader> group, const PageSpans& spans)
      : group_(std::move(group)), spans_(spans) {}

  std::unique_ptr<parquet::PageReader> GetColumnPageReader(int leaf) override {
    std::unique_ptr<parquet::PageReader> pages = group_->GetColumnPageReader(leaf);
    if (spans_.contains(leaf)) {
      pages->set_data_page_filter(
          [span = spans_.at(leaf), next = std::ptrdiff_t{0}](const auto& /*statistics*/) mutable {
            const std::ptrdiff_t page = next++;
            return page < span.first || page >= span.second;
          });
    }
    return pages;
  }

  const parquet::RowGroupMetaData* metadata() const override { return group_->metadata(); }
  const parquet::ReaderProperties* properties() const override { return &properties_; }

 private:
  std::shared_ptr<parquet::RowGroupReader> group_;
  const PageSpans& spans_;
  parquet::ReaderProperties properties_;
};

class FileView final : public parquet::ParquetFileReader::Contents {
 public:
  FileView(parquet::ParquetFileReader& file, const PageSpans& spans) : file_(file), spans_(spans) {}

  std::shared_ptr<parquet::RowGroupReader> GetRowGroup(int group) override {
    return std::make_shared<parquet::RowGroupReader>(
        std::make_unique<GroupView>(file_.RowGroup(group), spans_));
  }

  void Close() override {}
  std::shared_ptr<parquet::FileMetaData> metadata() const override { return file_.metadata(); }
  std::shared_ptr<parquet::PageIndexReader> GetPageIndexReader() override {
    return file_.GetPageIndexReader();
  }
  parquet::BloomFilterReader& GetBloomFilterReader() override {
    return file_.GetBloomFilterReader();
  }

 private:
  parquet::ParquetFileReader& file_;
  const PageSpans& spans_;
};

}  // namespace

std::optional<int> OnlyLeafOf(const parquet::arrow::SchemaField& field) {
  if (field.is_leaf()) return field.column_index;
  return field.children.size() == 1 ? OnlyLeafOf(field.children[0]) : std::nullopt;
}

std::vector<BatchPtr> ReadPages(arrow::io::RandomAccessFile& file,
                                const parquet::arrow::FileReader& reader, const RowRange& group,
                                const RowRange& rows, const std::vector<int>& fields) {
  const parquet::ReaderProperties properties;
  const auto indexes =
      parquet::PageIndexReader::Make(&file, reader.parquet_reader()->metadata(), properties)
          ->RowGroup(group.row_group);
  PageSpans spans;
  auto view = std::make_unique<parquet::ParquetFileReader>();
  view->Open(std::make_unique<FileView>(*reader.parquet_reader(), spans));
  const auto partial = Check(parquet::arrow::FileReader::Make(
      arrow::default_memory_pool(), std::move(view), reader.properties()));

  arrow::FieldVector schema;
  arrow::ChunkedArrayVector columns;
  for (const int index : fields) {
    // Several leaves break their pages at different rows, so such a column is read whole.
    const parquet::arrow::SchemaField& field = reader.manifest().schema_fields[index];
    const std::optional<int> leaf = OnlyLeafOf(field);
    const auto offsets = indexes && leaf ? indexes->GetOffsetIndex(*leaf) : nullptr;
    std::int64_t skip = rows.begin - group.begin;
    std::int64_t expected_rows = group.end - group.begin;
    if (offsets) {
      const std::vector<parquet::PageLocation>& pages = offsets->page_locations();
      const auto first =
          std::ranges::upper_bound(pages, skip, {}, &parquet::PageLocation::first_row_index) -
          pages.begin() - 1;
      const auto end = std::ranges::lower_bound(pages, rows.end - group.begin, {},
                                                &parquet::PageLocation::first_row_index);
      skip -= pages.at(first).first_row_index;
      if (end != pages.end()) expected_rows = end->first_row_index;
      expected_rows -= pages.at(first).first_row_index;
      spans[*leaf] = {first, end - pages.begin()};
    }
    std::shared_ptr<arrow::ChunkedArray> column;
    Check(partial->RowGroup(group.row_group)->Column(index)->Read(&column));
    if (skip < 0 || column->length() != expected_rows ||
        expected_rows < skip + rows.end - rows.begin) {
      Fail(ErrorKind::kCorrupt, "the pages do not hold as many rows as their index says");
    }
    schema.push_back(field.field);
    columns.push_back(column->Slice(skip, rows.end - rows.begin));
  }
  return Check(arrow::TableBatchReader(
                   arrow::Table::Make(arrow::schema(schema), columns, rows.end - rows.begin))
                   .ToRecordBatches());
}

}  // namespace parka
