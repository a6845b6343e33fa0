#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "schema/key_generator.h"
#include "support/table_test.h"
#include "table/data_file.h"
#include "table/new_properties.h"
#include "table/table_config.h"
#include "timeline/instant_time.h"

namespace parka::test {
namespace {

using arrow::field;

Lines Keys(const TypePtr& type, std::string_view values) {
  const ArrayPtr column = ArrayOf(type, values);
  const KeysPtr keys = RecordKeys(
      {.key_fields = {"k"}},
      *arrow::RecordBatch::Make(arrow::schema({field("k", type)}), column->length(), {column}));
  Lines texts;
  for (std::int64_t row = 0; row < keys->length(); ++row) texts.push_back(keys->GetString(row));
  return texts;
}

TEST(RecordKeys, AreSpeltAsJavaSpellsThem) {
  EXPECT_THAT(
      Keys(arrow::float64(), "[1, 9999999, 1e7, 0.001, 1e-4, -1.5e300, -0.0, NaN]"),
      ElementsAre("1.0", "9999999.0", "1.0E7", "0.001", "1.0E-4", "-1.5E300", "-0.0", "NaN"));
  EXPECT_THAT(Keys(arrow::float32(), "[0.1, 1e10]"), ElementsAre("0.1", "1.0E10"));
  EXPECT_THAT(
      Keys(arrow::decimal128(12, 8), R"(["1.50000000", "0.00000000", "0.00000010", "0.00000100"])"),
      ElementsAre("1.50000000", "0E-8", "1.0E-7", "0.00000100"));
  EXPECT_THAT(Keys(arrow::date32(), "[19737, -719529]"), ElementsAre("2024-01-15", "-0001-12-31"));
  EXPECT_THAT(Keys(arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"), "[1705311000000000]"),
              ElementsAre("1705311000000000"));
  EXPECT_THAT(Keys(arrow::binary(), R"(["\u0001z"])"), ElementsAre("017a"));
}

TEST(PartitionPaths, UseHivesEscaping) {
  const BatchPtr rows = BatchOf({field("a", arrow::utf8()), field("b", arrow::int32())},
                                R"([["x/y: +}é%\n", null], ["x/y", 1], ["x//y", 1]])");
  const KeyGenerator escaping{
      .partition_fields = {"a", "b"}, .hive_style = true, .escapes_partitions = true};
  const std::string path = PartitionPath(escaping, *rows, 0);
  EXPECT_EQ(path, "a=x%2Fy%3A +}é%25%0A/b=__HIVE_DEFAULT_PARTITION__");
  EXPECT_THAT(PartitionValues(escaping, path), ElementsAre("x/y: +}é%\n", std::nullopt));

  const KeyGenerator plain{.partition_fields = {"a", "b"}};
  EXPECT_EQ(PartitionPath(plain, *rows, 1), "x/y/1");
  EXPECT_THAT(PartitionValues(plain, "x/y/1"), IsEmpty());
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { PartitionPath(plain, *rows, 2); }),
              HasSubstr("is not a folder name"));
}

TEST(FileNames, AreToldFromTheirLookalikes) {
  const DataFile log =
      ParseDataFileName(".f-0_20260101000000000.log.12_0-1-2").value_or(DataFile());
  EXPECT_EQ(std::tie(log.file_id, log.instant, log.log_version),
            std::tuple("f-0", "20260101000000000", 12));
  EXPECT_TRUE(ParseDataFileName("f-0_0-1-2_20260101000000000.parquet"));
  for (const char* name :
       {".f-0_2026.log.1_0-1-2.cdc", "..f-0_2026.log.1_0-1-2.crc", ".f-0_0-1-2_2026.parquet.crc",
        ".f-0_2026.log.1_x", ".hoodie_partition_metadata", ".hoodie_partition_metadata.parquet",
        "_SUCCESS", "trips_export_20260101000000.parquet", "a_0-0-0_2026.parquet"}) {
    EXPECT_FALSE(ParseDataFileName(name)) << name;
  }
}

TEST(TableProperties, HaveHudisChecksum) {
  const Properties made = NewTableProperties(
      {{"hoodie.database.name", "default"}, {"hoodie.table.name", "v8_trips_8i3u1d"}});
  EXPECT_EQ(made.at("hoodie.table.checksum"), "1197752875");
}

TEST(InstantTimes, ComeInSeveralSpellings) {
  const auto parse = [](const char* text, Rounding rounding) {
    return ParseTimeArgument(text, Zone::kUtc, rounding);
  };
  EXPECT_EQ(parse("20260131093000123", Rounding::kUp), "20260131093000123");
  EXPECT_EQ(parse("20260131093000", Rounding::kUp), "20260131093000999");
  EXPECT_EQ(parse("2026-01-31 09:30:00", Rounding::kDown), "20260131093000");
  EXPECT_EQ(parse("2026-01-31T10:30:00.5+01:00", Rounding::kUp), "20260131093000500");
  EXPECT_EQ(parse("2026-01-31", Rounding::kDown), "20260131000000");
  for (const char* text : {"yesterday", "20261331093000", "1769851800", ""}) {
    EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { parse(text, Rounding::kUp); }),
                HasSubstr("is not a time"));
  }
  EXPECT_EQ(ShiftInstantTime("20261231235959999", std::chrono::milliseconds(1)),
            "20270101000000000");
}

TEST(CsvOutput, KeepsTextFromRunningInASpreadsheet) {
  const BatchPtr rows =
      BatchOf({field("text", arrow::utf8()), field("n", arrow::int32())},
              R"([["=1+1", -1], ["-cmd", null], ["+47 12", 0], ["", 0], ["a;\"b\"", 0]])");
  EXPECT_EQ(Format(rows, OutputFormat::kCsv),
            "text,n\n\"'=1+1\",-1\n\"'-cmd\",\n+47 12,0\n\"\",0\n\"a;\"\"b\"\"\",0\n");
  EXPECT_THAT(Format(rows, OutputFormat::kRawCsv), HasSubstr("\n=1+1,-1\n-cmd,\n"));
}

TEST(TableOutput, AlignsWideTextAndDefusesEscapes) {
  const BatchPtr rows = BatchOf({field("text", arrow::utf8()), field("n", arrow::int32())},
                                R"([["雪雪", 1], ["\u001b[m", null]])");
  EXPECT_EQ(Format(rows, OutputFormat::kTable),
            "text       n\n"
            "------  ----\n"
            "雪雪       1\n"
            "\\x1b[m  NULL\n"
            "(2 rows)\n");
}

}  // namespace
}  // namespace parka::test
