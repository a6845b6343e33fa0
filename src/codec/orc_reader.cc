#include "codec/orc_reader.h"

#include <mutex>

#include <arrow/adapters/orc/adapter.h>
#include <arrow/type.h>

#include "base/fail.h"

namespace parka {
namespace {

class OrcFile final : public ColumnarFile {
 public:
  explicit OrcFile(const std::shared_ptr<arrow::io::RandomAccessFile>& file)
      : reader_(
            Check(arrow::adapters::orc::ORCFileReader::Open(file, arrow::default_memory_pool()))),
        schema_(Check(reader_->ReadSchema())) {
    for (int stripe = 0; stripe < reader_->NumberOfStripes(); ++stripe) {
      const auto info = reader_->GetStripeInformation(stripe);
      stripes_.push_back({stripe, info.first_row_id, info.first_row_id + info.num_rows});
    }
  }

  SchemaPtr schema() const override { return schema_; }
  const std::vector<RowRange>& row_groups() const override { return stripes_; }

  BatchStream Read(const RowRange& rows, const arrow::Schema& wanted) const override {
    std::vector<std::string> names = schema_->field_names();
    std::erase_if(names, [&](const std::string& name) { return wanted.GetFieldIndex(name) < 0; });
    if (names.empty())
      return StreamOf({arrow::RecordBatch::Make(arrow::schema(arrow::FieldVector()),
                                                rows.end - rows.begin, arrow::ArrayVector())});

    const std::scoped_lock lock(mutex_);
    const BatchPtr stripe = Check(reader_->ReadStripe(rows.row_group, names));
    return StreamOf(
        {stripe->Slice(rows.begin - stripes_[rows.row_group].begin, rows.end - rows.begin)});
  }

 private:
  mutable std::mutex mutex_;
  std::unique_ptr<arrow::adapters::orc::ORCFileReader> reader_;
  SchemaPtr schema_;
  std::vector<RowRange> stripes_;
};

}  // namespace

std::unique_ptr<ColumnarFile> OpenOrc(const std::shared_ptr<arrow::io::RandomAccessFile>& file) {
  return std::make_unique<OrcFile>(file);
}

}  // namespace parka
