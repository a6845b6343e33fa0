#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <arrow/adapters/orc/adapter.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "base/text.h"
#include "input/typed_source.h"

namespace parka {
namespace {

using arrow::adapters::orc::ORCFileReader;

// A stripe tells only its compressed size.
constexpr std::int64_t kLikelyCompression = 8;

std::unique_ptr<ORCFileReader> OpenFooter(const InputFile& file) {
  auto reader = ORCFileReader::Open(file.Open(), arrow::default_memory_pool());
  if (!reader.ok()) {
    Fail(ErrorKind::kBadInput, "the file is truncated, or is not ORC ({})",
         reader.status().message());
  }
  return Check(std::move(reader));
}

// Arrow does not say which column it failed on, as it does on a time beyond the year 2262.
void NameBadColumn(ORCFileReader& reader, std::int64_t first_row) {
  std::int64_t stripe = 0;
  while (reader.GetStripeInformation(stripe).first_row_id < first_row) ++stripe;
  for (const std::string& name : Check(reader.ReadSchema())->field_names()) {
    const arrow::Status status = reader.ReadStripe(stripe, std::vector{name}).status();
    if (!status.ok()) Fail(ErrorKind::kBadInput, "column {}: {}", Quote(name), status.message());
  }
}

class OrcSource final : public TypedSource {
 public:
  OrcSource(const InputFile& file, ORCFileReader& reader)
      : TypedSource(file.name(), Check(reader.ReadSchema())), file_(file) {
    const std::int64_t least_row_bytes = 8L * Check(reader.ReadSchema())->num_fields();
    for (std::int64_t i = 0; i < reader.NumberOfStripes(); ++i) {
      const auto stripe = reader.GetStripeInformation(i);
      if (stripe.num_rows == 0) continue;
      stripes_.push_back(stripe);
      AddPart(stripe.num_rows,
              (stripe.length * kLikelyCompression) + (stripe.num_rows * least_row_bytes));
    }
  }

 private:
  void Decode(std::size_t part, const arrow::Schema& /*wanted*/,
              const TakeDecoded& take) const override {
    const auto reader = OpenFooter(file_);
    Check(reader->Seek(stripes_[part].first_row_id));
    const auto batches =
        Check(reader->NextStripeReader(RowsPerBatch(stripes_[part].num_rows, PartBytes(part))));
    while (true) {
      const arrow::Result<BatchPtr> batch = batches->Next();
      if (!batch.ok()) NameBadColumn(*reader, stripes_[part].first_row_id);
      if (!Check(batch)) return;
      take(*batch, {});
    }
  }

  InputFile file_;
  std::vector<arrow::adapters::orc::StripeInformation> stripes_;
};

}  // namespace

SourcePtr OpenOrcSource(const InputFile& file) {
  return std::make_shared<OrcSource>(file, *OpenFooter(file));
}

}  // namespace parka
