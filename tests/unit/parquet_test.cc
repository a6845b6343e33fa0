// Parka's codec for flat columns and lists of numbers, against Arrow's in both directions.

#include <array>
#include <cmath>
#include <random>
#include <set>

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <gmock/gmock.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include "base/fail.h"
#include "codec/lean_footer.h"
#include "codec/page_compression.h"
#include "codec/parquet_reader.h"
#include "codec/parquet_writer.h"
#include "schema/column_builder.h"
#include "schema/gather.h"
#include "support/rows.h"

namespace parka::test {
namespace {

using testing::ElementsAre;
using TablePtr = std::shared_ptr<arrow::Table>;

void AppendList(ColumnBuilder& lists, std::size_t items, bool is_null, const auto& append_item) {
  for (; items > 0 && !is_null; --items) append_item(lists.children()[0]);
  is_null ? lists.AppendNull() : lists.CloseList();
}

// The name of a column says what it tries. Keys depend on the row alone.
BatchPtr Sample(std::int64_t rows, unsigned seed = 1) {
  ColumnBuilder all = RowBuilder(arrow::Schema({
      arrow::field("key", arrow::utf8()),
      arrow::field("twin", arrow::utf8()),
      arrow::field("required", arrow::int64(), false),
      arrow::field("few_with_nulls", arrow::int32()),
      arrow::field("runs", arrow::date32()),
      arrow::field("sparse", arrow::float64()),
      arrow::field("words_with_nulls", arrow::utf8()),
      arrow::field("any_length", arrow::binary()),
      arrow::field("outgrows_dictionary", arrow::utf8()),
      arrow::field("all_null", arrow::float32()),
      arrow::field("nested", arrow::list(arrow::field("element", arrow::int32()))),
      arrow::field("flag", arrow::boolean()),
      arrow::field("price", arrow::decimal128(7, 2)),
      arrow::field("widest", arrow::decimal128(38, 0), false),
      arrow::field("lists_with_nulls", arrow::list(arrow::field("element", arrow::float64()))),
      arrow::field("required_lists", arrow::list(arrow::field("element", arrow::int64(), false)),
                   false),
      arrow::field("lists_of_words", arrow::list(arrow::field("element", arrow::utf8()))),
  }));
  std::mt19937_64 random(seed);
  for (std::int64_t row = 0; row < rows; ++row) {
    auto column = all.children().begin();
    const auto unless = [&](bool is_null, auto value) {
      is_null ? column++->AppendNull() : column++->AppendValue(value);
    };
    for (int twice = 0; twice < 2; ++twice)
      column++->AppendBytes(std::format("{:x}", row * 0x9E3779B97F4A7C15U));
    unless(false, random());
    unless(random() % 3 == 0, static_cast<std::int32_t>(random() % 300) - 7);
    unless(row / 5000 == 1, static_cast<std::int32_t>(row / 37));
    unless(row % 9000 > 4500 || random() % 2 == 0, static_cast<double>(random() % 999983) - 5e5);
    random() % 5 == 0 ? column++->AppendNull()
                      : column++->AppendBytes(std::string(random() % 4, 'w'));
    column++->AppendBytes(std::string(random() % 70, static_cast<char>(random())));
    column++->AppendBytes(std::format("{:0200}", random() % 8000));
    column++->AppendNull();
    AppendList(*column++, random() % 3, false,
               [&](ColumnBuilder& items) { items.AppendInteger(row); });
    unless(row % 7 == 0, random() % 2 == 0);
    unless(random() % 9 == 0, static_cast<__int128_t>(random() % 300 * 66'000) - 9'999'999);
    unless(false, static_cast<__int128_t>(static_cast<std::int64_t>(random())) * (random() >> 2));
    AppendList(*column++, random() % 7, row % 4 == 1, [&](ColumnBuilder& items) {
      row > 900 && random() % 5 == 0 ? items.AppendNull()
                                     : items.AppendValue(static_cast<double>(random()));
    });
    AppendList(*column++, row == 700 ? 40'000 : random() % 9, false,
               [&](ColumnBuilder& items) { items.AppendValue(random() % 1000); });
    AppendList(*column++, random() % 3, row % 11 == 0,
               [&](ColumnBuilder& items) { items.AppendBytes(std::to_string(random() % 50)); });
    all.CloseStruct();
  }
  return FinishRows(all);
}

TablePtr TableOf(const std::vector<BatchPtr>& batches) {
  return Check(arrow::Table::FromRecordBatches(batches));
}

BufferPtr Written(const SchemaPtr& schema, const std::function<void(ParquetWriter&)>& write,
                  ParquetOptions options = {.key_column = "key"}) {
  const auto out = Check(arrow::io::BufferOutputStream::Create());
  ParquetWriter writer(schema, out, std::move(options));
  write(writer);
  writer.Finish();
  return Check(out->Finish());
}

BufferPtr ByParka(const BatchPtr& rows) {
  return Written(rows->schema(), [&](ParquetWriter& writer) {
    for (std::int64_t row = 0; row < rows->num_rows(); row += 3001)
      writer.Write(rows->Slice(row, 3001));
  });
}

BufferPtr ByArrow(const TablePtr& rows, parquet::WriterProperties::Builder properties = {}) {
  const auto out = Check(arrow::io::BufferOutputStream::Create());
  Check(parquet::arrow::WriteTable(*rows, arrow::default_memory_pool(), out, 1 << 20,
                                   properties.build()));
  return Check(out->Finish());
}

std::unique_ptr<parquet::ParquetFileReader> OpenWithArrow(const BufferPtr& file) {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  return parquet::ParquetFileReader::Open(std::make_shared<arrow::io::BufferReader>(file),
                                          properties);
}

std::unique_ptr<ColumnarFile> Open(const BufferPtr& file, std::int64_t buffer_bytes = 0) {
  return OpenParquet(std::make_shared<arrow::io::BufferReader>(file), 7001, buffer_bytes);
}

void ExpectSame(const TablePtr& actual, const TablePtr& expected) {
  Check(actual->ValidateFull());
  ASSERT_EQ(actual->num_columns(), expected->num_columns());
  for (int i = 0; i < expected->num_columns(); ++i)
    EXPECT_TRUE(actual->column(i)->Equals(expected->column(i))) << expected->field(i)->name();
}

// Its rows, and the statistics that Arrow would have written for them.
void ExpectArrowFinds(const BufferPtr& file, const TablePtr& expected) {
  ExpectSame(Check(Check(parquet::arrow::FileReader::Make(arrow::default_memory_pool(),
                                                          OpenWithArrow(file)))
                       ->ReadTable()),
             expected);
  const auto ours = OpenWithArrow(file)->metadata();
  const auto theirs = OpenWithArrow(ByArrow(expected))->metadata();
  for (int leaf = 0; leaf < ours->num_columns(); ++leaf) {
    if (ours->schema()->Column(leaf)->max_repetition_level() > 0) continue;
    EXPECT_TRUE(ours->RowGroup(0)->ColumnChunk(leaf)->statistics()->Equals(
        *theirs->RowGroup(0)->ColumnChunk(leaf)->statistics()))
        << ours->schema()->Column(leaf)->name();
  }
}

void ExpectParkaFinds(const ColumnarFile& file, const BatchPtr& rows) {
  const std::int64_t count = rows->num_rows();
  for (const auto& [begin, end] : std::vector<std::pair<std::int64_t, std::int64_t>>{
           {0, count}, {4095, 9001}, {count - 1, count}}) {
    ExpectSame(TableOf(Drain(file.Read({0, begin, end}, *rows->schema()))),
               TableOf({rows->Slice(begin, end - begin)}));
  }
  const std::vector<std::int32_t> some = {0, 1, 2, 700, 4095, 4096, 4097, 6000, 16384, 19999};
  ExpectSame(
      TableOf({file.Pick(0, std::vector<std::int64_t>(some.begin(), some.end()), *rows->schema())}),
      TableOf({TakeRows(*rows, some)}));
}

TEST(Parquet, ArrowReadsWhatParkaWrites) {
  for (const std::int64_t count : {1, 9, 20'000}) {
    const BatchPtr rows = Sample(count);
    ExpectArrowFinds(ByParka(rows), TableOf({rows}));
  }
  const BatchPtr rows = Sample(20'000);
  ExpectParkaFinds(*Open(ByParka(rows)), rows);
}

TEST(Parquet, ParkaReadsWhatArrowWrites) {
  const BatchPtr rows = Sample(20'000);
  const std::array kCodecs = {arrow::Compression::UNCOMPRESSED, arrow::Compression::SNAPPY,
                              arrow::Compression::ZSTD};
  for (int way = 0; way < 16; ++way) {
    SCOPED_TRACE(way);
    parquet::WriterProperties::Builder properties;
    properties.compression(kCodecs.at(way % 3))->data_pagesize(3000);
    if ((way & 1) != 0) properties.data_page_version(parquet::ParquetDataPageVersion::V2);
    if ((way & 2) != 0) properties.disable_dictionary();
    if ((way & 4) != 0) properties.disable_write_page_index();
    if (way == 3) properties.encoding("key", parquet::Encoding::DELTA_BYTE_ARRAY);
    ExpectParkaFinds(*Open(ByArrow(TableOf({rows}), properties), (way & 8) != 0 ? 100 : 0), rows);
  }
}

TEST(Parquet, BoundsLeaveOutNanAndTakeInBothZeros) {
  const auto bounds_of = [](const std::vector<double>& values) {
    arrow::DoubleBuilder column;
    Check(column.AppendValues(values));
    const BatchPtr rows =
        arrow::RecordBatch::Make(arrow::schema({arrow::field("x", arrow::float64())}),
                                 std::ssize(values), {Check(column.Finish())});
    const auto footer = OpenWithArrow(ByParka(rows))->metadata();
    const auto bounds = std::static_pointer_cast<parquet::DoubleStatistics>(
        footer->RowGroup(0)->ColumnChunk(0)->statistics());
    return bounds->HasMinMax() ? std::format("{} {}", bounds->min(), bounds->max()) : "none";
  };
  EXPECT_EQ(bounds_of({NAN, 2, -INFINITY, NAN}), "-inf 2");
  EXPECT_EQ(bounds_of({NAN}), "none");
  EXPECT_EQ(bounds_of({0.0}), "-0 0");
  EXPECT_EQ(bounds_of({-0.0}), "-0 0");
}

TEST(Parquet, PatchingChangesJustThoseRowsAndTheirStatistics) {
  const BatchPtr stored = Sample(20'000);
  const BatchPtr other = Sample(20'000, 2);
  const auto from = Open(ByParka(stored));
  for (const int step : {1, 997, 19'999}) {
    std::vector<std::int64_t> positions;
    RowRuns replacements;
    RowRuns expected;
    for (std::uint32_t row = 0; row < 20'000; ++row) {
      expected.Add({row % step == 0 ? 1U : 0U, row});
      if (row % step != 0) continue;
      positions.push_back(row);
      replacements.Add({1, row});
    }
    const std::vector<BatchPtr> both = {stored, other};
    const BufferPtr patched = Written(stored->schema(), [&](ParquetWriter& writer) {
      ASSERT_TRUE(writer.CanPatch(*from));
      writer.WritePatched(*from, from->row_groups()[0], positions,
                          Gather(stored->schema(), both, replacements));
    });
    const BatchPtr rows = Gather(stored->schema(), both, expected);
    ExpectArrowFinds(patched, TableOf({rows}));
    ExpectParkaFinds(*Open(patched), rows);
    EXPECT_LT(patched->size(), ByParka(rows)->size() * 101 / 100);
  }
}

TEST(Parquet, AReplacedValueLeavesTheDictionaryWithItsLastRow) {
  const ParquetOptions options{.compression = arrow::Compression::UNCOMPRESSED,
                               .key_column = "key"};
  const auto rows_with = [](const std::set<int>& secret) {
    ColumnBuilder all = RowBuilder(
        arrow::Schema({arrow::field("key", arrow::utf8()), arrow::field("word", arrow::utf8())}));
    for (int row = 0; row < 100; ++row) {
      all.children()[0].AppendBytes(std::to_string(row));
      all.children()[1].AppendBytes(secret.contains(row) ? "secret" : "plain");
      all.CloseStruct();
    }
    return FinishRows(all);
  };
  const BatchPtr clean = rows_with({});
  const auto cleaned = [&](const BufferPtr& file, std::int64_t row) {
    const auto from = Open(file);
    return Written(
        clean->schema(),
        [&](ParquetWriter& writer) {
          writer.WritePatched(*from, from->row_groups()[0], {&row, 1}, clean->Slice(row, 1));
        },
        options);
  };
  const BufferPtr once =
      cleaned(Written(
                  clean->schema(), [&](ParquetWriter& writer) { writer.Write(rows_with({7, 8})); },
                  options),
              7);
  ExpectArrowFinds(once, TableOf({rows_with({8})}));
  ExpectArrowFinds(cleaned(once, 8), TableOf({clean}));
  EXPECT_FALSE(cleaned(once, 8)->ToString().contains("secret"));
}

TEST(Parquet, OnlyAFileOfTheSameMakeIsPatched) {
  const BatchPtr rows = Sample(10);
  const auto can_patch = [&](const BufferPtr& file, const SchemaPtr& schema,
                             arrow::Compression::type compression) {
    return ParquetWriter(schema, nullptr, {.compression = compression, .key_column = "key"})
        .CanPatch(*Open(file));
  };
  using enum arrow::Compression::type;
  EXPECT_TRUE(can_patch(ByParka(rows), rows->schema(), ZSTD));
  EXPECT_FALSE(can_patch(ByParka(rows), rows->schema(), SNAPPY));
  EXPECT_FALSE(can_patch(ByParka(rows), Check(rows->schema()->RemoveField(3)), ZSTD));
  EXPECT_FALSE(can_patch(ByArrow(TableOf({rows})), rows->schema(), UNCOMPRESSED));
}

TEST(Parquet, NoDamagedByteOfAPageIsReadOrCopiedAsData) {
  const BatchPtr rows = Check(Sample(40)->SelectColumns({0, 3, 5, 6, 14}));
  const std::string whole = ByParka(rows)->ToString();
  const auto footer = OpenWithArrow(ByParka(rows))->metadata();
  const std::int64_t end = footer->RowGroup(0)->ColumnChunk(0)->GetColumnIndexLocation()->offset;
  int noticed = 0;
  for (std::int64_t at = 4; at < end; ++at) {
    for (const char flip : {'\x01', '\x10', '\x80'}) {
      std::string damaged = whole;
      damaged[at] = static_cast<char>(damaged[at] ^ flip);
      const auto file = Open(arrow::Buffer::FromString(damaged));
      try {
        const auto copy = Open(Written(rows->schema(), [&](ParquetWriter& writer) {
          writer.WritePatched(*file, file->row_groups()[0], {}, nullptr);
        }));
        const TablePtr read = TableOf(Drain(copy->Read(copy->row_groups()[0], *rows->schema())));
        EXPECT_TRUE(read->Equals(*TableOf({rows}))) << at;
      } catch (const std::exception&) {
        ++noticed;
      }
    }
  }
  EXPECT_GT(noticed, 3 * end * 9 / 10);
}

TEST(Parquet, ADamagedPageIndexShiftsNoValue) {
  const BatchPtr rows = Check(Sample(40'000)->SelectColumns({0, 11, 16}));
  const std::string whole = ByParka(rows)->ToString();
  const auto group = OpenWithArrow(arrow::Buffer::FromString(whole))->metadata();
  const parquet::IndexLocation index =
      *group->RowGroup(0)->ColumnChunk(2)->GetOffsetIndexLocation();
  int noticed = 0;
  for (std::int64_t at = index.offset; at < index.offset + index.length; ++at) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ 2);
    try {
      const auto file = Open(arrow::Buffer::FromString(damaged));
      const TablePtr read = TableOf(Drain(file->Read({0, 33'000, 33'100}, *rows->schema())));
      EXPECT_TRUE(read->Equals(*TableOf({rows->Slice(33'000, 100)}))) << at;
    } catch (const std::exception&) {
      ++noticed;
    }
  }
  EXPECT_GT(noticed, 0);
}

TEST(Parquet, ALongFooterValueIsReadInWhateverOrderAToolCopiesTheEntries) {
  const BatchPtr rows = Sample(1);
  const Properties footer = {{"a", "short"}, {"long", std::string(70'000, 'x')}};
  std::vector<std::pair<std::string, std::string>> entries = ArrangeFooter(footer)->sorted_pairs();
  entries.emplace_back("tool", "added");
  int unread = 0;
  do {
    const auto out = Check(arrow::io::BufferOutputStream::Create());
    const auto writer =
        Check(parquet::arrow::FileWriter::Open(*rows->schema(), arrow::default_memory_pool(), out));
    for (const auto& [key, value] : entries)
      Check(writer->AddKeyValueMetadata(arrow::key_value_metadata({key}, {value})));
    Check(writer->Close());
    const auto file = Open(Check(out->Finish()));
    for (const auto& [key, value] : entries) EXPECT_TRUE(file->FooterValue(key) == value) << key;
    unread += file->parquet()->unread.size > 0 ? 1 : 0;
  } while (std::ranges::next_permutation(entries).found);
  EXPECT_GT(unread, 0);
}

TEST(PageCompressor, SparesItselfOnlyWhatGainsLittle) {
  std::mt19937_64 random(1);
  // The size of a page after the trial, in hundredths of the trial's.
  const auto growth = [&](const auto& make_value) {
    std::string page;
    while (page.size() < 40'000) page += make_value();
    PageCompressor compressor(arrow::Compression::ZSTD);
    const std::size_t first = compressor.Compress(page).size();
    const std::string second(compressor.Compress(page));
    std::string back(page.size(), ' ');
    EXPECT_EQ(Decompress(second, arrow::Compression::ZSTD, back), page.size());
    EXPECT_EQ(back, page);
    return std::pair(100 * second.size() / first, 100 * second.size() / page.size());
  };
  using testing::AllOf, testing::Ge, testing::Le, testing::Pair;
  const auto key = [&] { return std::format("$...{:018x}{:018x}", random(), random()); };
  const auto noise = [&] { return std::string(1, static_cast<char>(random() % 190)); };
  const auto sentence = [&] { return std::format("the trip number {} has ended", random() % 99); };
  EXPECT_THAT(growth(key), Pair(AllOf(Ge(90), Le(110)), Le(60)));
  EXPECT_THAT(growth(noise), Pair(Le(106), 100));
  EXPECT_THAT(growth(sentence), Pair(100, Le(20)));
}

}  // namespace
}  // namespace parka::test
