#include <arrow/io/file.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "base/fail.h"
#include "codec/bloom_filter.h"
#include "codec/parquet_reader.h"
#include "slice/footer_keys.h"
#include "support/fakes.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

class Layout : public TableTest {
 protected:
  // Rows that hardly compress, of about 40 bytes each.
  Input ManyTrips(int first, int count, int ts = 1) {
    const auto random = SeededRandom(first);
    std::string rows;
    for (int id = first; id < first + count; ++id)
      rows += std::format("{},{},oslo,n{:x}{:x}\n", id, ts, random->Next(), random->Next());
    return Trips(rows);
  }
};

TEST_F(Layout, BaseFilesCarryTheFilterAndJavasKeyRange) {
  table_.Upsert(Text("id\n10\n9\n～\n😀\n"), {.key = {"id"}}).value();
  const auto file =
      OpenParquet(Check(arrow::io::ReadableFile::Open(FindFiles(path_, ".parquet").at(0))));
  EXPECT_EQ(file->FooterValue(kMinRecordKey), "10");
  EXPECT_EQ(file->FooterValue(kMaxRecordKey), "～");  // After 😀 in UTF-16, though not in UTF-8.
  const BloomFilterView filter(file->FooterValue(kBloomFilterKey).value_or(""),
                               /*is_dynamic=*/true);
  for (const char* key : {"10", "9", "～", "😀"}) EXPECT_TRUE(filter.MayContain(key)) << key;
  EXPECT_FALSE(filter.MayContain("11"));
}

TEST_F(Layout, ListsAndDecimalsAreInTheFormThatJavaCanRewrite) {
  const BatchPtr rows =
      BatchOf({arrow::field("id", arrow::int32()), arrow::field("fare", arrow::decimal32(5, 2)),
               arrow::field("stops", arrow::list(arrow::field("item", arrow::utf8())))},
              R"([[1, "12.50", ["a"]]])");
  table_.Upsert(Input::FromBatch(rows), {.key = {"id"}}).value();
  const auto metadata =
      parquet::ParquetFileReader::OpenFile(FindFiles(path_, ".parquet").at(0))->metadata();
  EXPECT_EQ(metadata->schema()->Column(6)->physical_type(), parquet::Type::FIXED_LEN_BYTE_ARRAY);
  EXPECT_EQ(metadata->schema()->Column(7)->path()->ToDotString(), "stops.list.element");
}

TEST_F(Layout, CopiedRowsKeepTheirCommitTimeAndGetTheNewFileName) {
  const std::string first =
      table_.Upsert(Trips("1,1,oslo,a\n2,1,oslo,a\n"), Definition(TableType::kCopyOnWrite))
          .value()
          .instant;
  const std::string second = table_.Upsert(Trips("1,2,oslo,b\n")).value().instant;
  const std::string name = FindFiles(path_ + "/oslo", second).at(0).filename();
  EXPECT_THAT(RowsOf(table_.Read({.select = {.columns = {"id"}, .meta_columns = true}})),
              ElementsAre(std::format("{0},{0}_0_1,2,oslo,{1},2", first, name),
                          std::format("{0},{0}_0_0,1,oslo,{1},1", second, name)));
}

TEST_F(Layout, ASmallUpsertIntoMergeOnReadRewritesNoLargeFile) {
  table_.Upsert(ManyTrips(0, 150'000), Definition(TableType::kMergeOnRead)).value();
  const WriteResult result = table_.Upsert(ManyTrips(149'990, 20, 2)).value();
  EXPECT_EQ(result.rows.updated, 10);
  EXPECT_LT(result.bytes_written, 20'000);
  EXPECT_EQ(table_.Info().base_files, 2);  // New keys never go into a log alone.
  EXPECT_EQ(table_.Info().log_files, 1);

  table_.Upsert(ManyTrips(200'000, 10)).value();
  EXPECT_EQ(table_.Info().base_files, 2) << "the small file is topped up";
  EXPECT_THAT(RowsOf(table_.Read()), SizeIs(150'020));
}

TEST_F(Layout, ALargeFileIsToppedUpOnlyWhenThatCostsLittle) {
  table_.Upsert(ManyTrips(0, 150'000), Definition(TableType::kCopyOnWrite)).value();
  table_.Upsert(ManyTrips(149'999, 10, 2)).value();
  EXPECT_EQ(table_.Info().base_files, 1) << "it is being rewritten anyway";
  table_.Upsert(ManyTrips(200'000, 100'000)).value();
  EXPECT_EQ(table_.Info().base_files, 1) << "the batch is about as large";
  table_.Upsert(ManyTrips(400'000, 10)).value();
  EXPECT_EQ(table_.Info().base_files, 2);
  EXPECT_THAT(RowsOf(table_.Read()), SizeIs(250'019));
}

TEST_F(Layout, FilesStayNearTheSizeLimit) {
  WriteOptions options = Definition(TableType::kCopyOnWrite);
  options.hudi["hoodie.parquet.max.file.size"] = "500000";
  table_.Insert(ManyTrips(0, 100'000), options).value();
  for (const auto& file : FindFiles(path_, ".parquet")) {
    EXPECT_THAT(std::filesystem::file_size(file),
                AllOf(testing::Gt(300'000), testing::Lt(600'000)));
  }
}

TEST_F(Layout, ASeedAndAClockReplayTheSameBytes) {
  const auto write = [&] {
    std::filesystem::remove_all(path_);
    const Table table(path_, {.clock = std::make_shared<ManualClock>(1'800'000'000'000),
                              .random = SeededRandom(7)});
    table.Upsert(Trips("1,1,oslo,a\n2,1,lima,a\n"), Definition(TableType::kMergeOnRead)).value();
    table.Upsert(Trips("1,2,oslo,b\n")).value();
    return Contents(path_);
  };
  EXPECT_EQ(write(), write());
}

}  // namespace
}  // namespace parka::test
