// Files that are large enough for key prints, and for a rewrite to copy their pages.

#include <fstream>
#include <map>

#include <arrow/buffer.h>
#include <arrow/io/file.h>

#include "base/fail.h"
#include "codec/bloom_filter.h"
#include "codec/key_prints.h"
#include "codec/log_file.h"
#include "codec/parquet_reader.h"
#include "codec/record_positions.h"
#include "parka/check.h"
#include "slice/footer_keys.h"
#include "support/fakes.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

class LargeFile : public EachTypeTest {
 protected:
  std::string Upsert(int first, int end, int step, const WriteOptions& options = {}) {
    std::string rows;
    ++ts_;
    for (int id = first; id < end; id += step)
      rows += (model_[id] = std::format("{},{},oslo,n{}", id, ts_, (id * 7919L * ts_) % 100'003)) +
              "\n";
    return table_.Upsert(Trips(rows), options).value().instant;
  }

  void Delete(int id) {
    model_.erase(id);
    table_.Delete(Text(std::format("id\n{}\n", id))).value();
  }

  void ExpectModel() {
    Lines expected;
    for (const auto& [id, row] : model_) expected.push_back(row);
    std::ranges::sort(expected);
    EXPECT_TRUE(RowsOf(table_.Read()) == expected);
  }

  std::unique_ptr<ColumnarFile> OpenBase() {
    return OpenParquet(Check(arrow::io::ReadableFile::Open(path_ + "/oslo/" + FileNameOfBase())));
  }

  void Damage(std::int64_t offset, std::int64_t bytes) {
    std::fstream(path_ + "/oslo/" + FileNameOfBase()).seekp(offset) << std::string(bytes, 'A');
  }

  // The largest, since new keys may have got a file of their own.
  std::string FileNameOfBase() {
    const auto largest =
        std::ranges::max(table_.Files(), {}, [](const auto& slice) { return slice.base_bytes; });
    return std::filesystem::path(largest.base_file.value()).filename();
  }

  std::map<int, std::string> model_;
  int ts_ = 0;
};

PARKA_FOR_EACH_TABLE_TYPE(LargeFile);

TEST_P(LargeFile, FollowsTheModelThroughUpdatesInsertsDeletesAndCompactions) {
  const std::string first = Upsert(0, 150'000, 1, Definition(GetParam()));
  const auto settle = [&] {
    ExpectModel();
    if (GetParam() == TableType::kMergeOnRead) table_.Compact();
    ExpectModel();
  };
  Upsert(5, 150'000, 1009);
  Upsert(5, 150'000, 3027);
  settle();
  Delete(140'000);
  Upsert(139'990, 160'000, 3);
  Delete(139'993);
  settle();

  EXPECT_THAT(
      RowsOf(table_.Read({.select = {.columns = {"id"}, .meta_columns = true, .where = "id = 0"}})),
      ElementsAre(std::format("{0},{0}_0_0,0,oslo,{1},0", first, FileNameOfBase())));
  const auto file = OpenBase();
  const BloomFilterView filter(file->FooterValue(kBloomFilterKey).value(), /*is_dynamic=*/true);
  for (const int id : {0, 5, 131'072, 149'999}) EXPECT_TRUE(filter.MayContain(std::to_string(id)));
  EXPECT_FALSE(filter.MayContain("140000"));
  EXPECT_EQ(file->FooterValue(kMaxRecordKey), "99999");
}

TEST_P(LargeFile, TopUpsLeaveFewRowGroups) {
  Upsert(0, 9000, 1, Definition(GetParam()));
  for (int first = 9000; first < 30'000; first += 700) {
    Upsert(first - 8000, first, 1999);
    Upsert(first, first + 700, 1);
  }
  ExpectModel();
  EXPECT_THAT(OpenBase()->row_groups(), SizeIs(testing::AllOf(testing::Gt(1), testing::Lt(6))));
}

TEST_P(LargeFile, DamagedKeyPrintsCostNoRow) {
  Upsert(0, 100'000, 1, Definition(GetParam()));
  Damage(std::stol(std::string(OpenBase()->FooterValue(kKeyPrintsKey).value())) - 200'000, 99'999);
  Upsert(0, 300, 7);
  Upsert(0, 300, 5);
  ExpectModel();
}

TEST_P(LargeFile, ADamagedFilterCostsNoRowAndIsFoundByTheCheck) {
  Upsert(0, 100'000, 1, Definition(GetParam()));
  const CheckedSpan filter = OpenBase()->parquet()->unread;
  Damage(filter.offset + 100, filter.size - 200);
  EXPECT_EQ(OpenBase()->FooterValue(kBloomFilterKey), std::nullopt);
  EXPECT_THAT(CheckTable(path_, {.deep = true}).findings.at(0).problem,
              HasSubstr("checksum is wrong"));
  Upsert(0, 300, 7);
  if (GetParam() == TableType::kMergeOnRead) table_.Compact();
  ExpectModel();
  EXPECT_TRUE(
      BloomFilterView(OpenBase()->FooterValue(kBloomFilterKey).value(), true).MayContain("999"));
}

TEST_P(LargeFile, DamageOnEitherSideOfTheFilterIsRefused) {
  Upsert(0, 100'000, 1, Definition(GetParam()));
  const std::string path = path_ + "/oslo/" + FileNameOfBase();
  const std::string whole = ReadText(path);
  for (const std::size_t place : {whole.rfind(kMaxRecordKey) + 3, whole.rfind("parquet-cpp")}) {
    WriteText(path, whole);
    Damage(place, 1);
    EXPECT_THAT(ErrorOf(ErrorKind::kCorrupt, [&] { ExpectModel(); }),
                HasSubstr("checksum is wrong"));
  }
}

using Positions = TableTest;

TEST_F(Positions, AreSpeltAsInJava) {
  constexpr std::string_view kZeroAndThree = "AQAAAAAAAAAAAAAAOjAAAAEAAAAAAAEAEAAAAAAAAwA=";
  EXPECT_EQ(EncodePositions(std::vector<std::int64_t>{0, 3}), kZeroAndThree);
  EXPECT_THAT(DecodePositions(kZeroAndThree, 2), ElementsAre(0, 3));
  EXPECT_THAT(DecodePositions(kZeroAndThree, 1), IsEmpty());
  EXPECT_THAT(DecodePositions(kZeroAndThree.substr(0, 36), 2), IsEmpty());
  EXPECT_THAT(DecodePositions("", 2), IsEmpty());
}

TEST_F(Positions, GoIntoLogsOnlyFromVersion9) {
  for (const int version : {6, 8, 9}) {
    const std::string path = folder_ / std::to_string(version);
    Table table(path);
    WriteOptions options = Definition(TableType::kMergeOnRead);
    options.hudi["hoodie.write.table.version"] = std::to_string(version);
    const std::string base =
        table.Upsert(Trips("1,1,oslo,a\n2,1,oslo,a\n3,1,oslo,a\n"), options).value().instant;
    table.Upsert(Trips("3,2,oslo,c\n1,2,oslo,b\n")).value();
    const auto log = Check(arrow::io::ReadableFile::Open(FindFiles(path + "/oslo", ".log.").at(0)));
    const LogBlock block = ScanLogFile(*log).at(0);
    EXPECT_EQ(block.Header(BlockHeader::kPositionsBaseInstant), version == 9 ? base : "");
    EXPECT_EQ(DecodePositions(block.Header(BlockHeader::kRecordPositions), 9),
              (version == 9 ? std::vector<std::int64_t>{0, 2} : std::vector<std::int64_t>()));
    EXPECT_THAT(RowsOf(table.Read()), ElementsAre("1,2,oslo,b", "2,1,oslo,a", "3,2,oslo,c"));
  }
}

}  // namespace
}  // namespace parka::test
