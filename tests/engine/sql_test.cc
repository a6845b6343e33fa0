#include "parka/sql.h"

#include "support/table_test.h"

namespace parka::test {
namespace {

class Sql : public TableTest {
 protected:
  void SetUp() override {
    first_ = table_
                 .Upsert(Trips("1,1,oslo,a\n2,1,oslo,b\n3,1,lima,c\n"),
                         Definition(TableType::kMergeOnRead))
                 .value();
    table_.Upsert(Text("id,ts,city,note,_hoodie_is_deleted\n1,2,oslo,new,\n2,2,oslo,,true\n"))
        .value();
  }

  // $T stands for the table's path.
  std::shared_ptr<arrow::RecordBatchReader> Run(std::string sql) {
    for (std::size_t at = 0; (at = sql.find("$T")) != std::string::npos;)
      sql.replace(at, 2, "'" + path_ + "'");
    return session_.Execute(sql);
  }

  Lines Rows(const std::string& sql) { return RowsOf(Run(sql)); }

  WriteResult first_;
  SqlSession session_;
};

TEST_F(Sql, ReadsEveryKindOfQuery) {
  EXPECT_THAT(Rows("SELECT * FROM hudi($T)"), ElementsAre("1,2,oslo,new", "3,1,lima,c"));
  EXPECT_THAT(Rows("SELECT count(*) FROM hudi($T, as_of := " + first_.instant + ")"),
              ElementsAre("3"));
  EXPECT_THAT(Rows("SELECT note FROM hudi($T, read_optimized := true)"),
              ElementsAre("a", "b", "c"));
  EXPECT_THAT(Rows("SELECT id FROM hudi_changes($T, '" + first_.completed + "')"),
              ElementsAre("1"));
  EXPECT_THAT(Rows("SELECT id FROM hudi_changes($T, 'earliest', '" + first_.completed + "')"),
              SizeIs(3));
  EXPECT_THAT(Rows("SELECT op, before.note, after.note FROM hudi_changes($T, since := '" +
                   first_.completed + "', cdc := true)"),
              ElementsAre("d,b,", "u,a,new"));
  EXPECT_THAT(Rows("SELECT _HOODIE_partition_path FROM hudi($T) WHERE id = 3"),
              ElementsAre("lima"));
}

TEST_F(Sql, JoinsTablesAndPlainFiles) {
  const std::string cities = folder_.Write("cities.csv", "city,country\noslo,NO\nlima,PE\n");
  EXPECT_THAT(Rows("SELECT country, note FROM hudi($T) JOIN '" + cities + "' USING (city)"),
              ElementsAre("NO,new", "PE,c"));
  // Each use of the table has a filter of its own, and one is hidden in a view.
  EXPECT_EQ(Run("CREATE VIEW everything AS FROM hudi($T)"), nullptr);
  EXPECT_THAT(Rows("SELECT a.id, b.id FROM hudi($T) a, everything b WHERE a.city = 'lima'"),
              ElementsAre("3,1", "3,3"));
  EXPECT_THAT(Rows("SELECT id FROM hudi($T) a LEFT JOIN (FROM hudi($T) WHERE city = 'lima') b "
                   "USING (id) WHERE b.ts IS NULL"),
              ElementsAre("1"));
}

TEST_F(Sql, FiltersReachTheScan) {
  WriteText(FindFiles(path_ + "/lima", ".parquet").at(0), "unreadable");
  EXPECT_THAT(Rows("WITH t AS (FROM hudi($T)) SELECT note FROM t JOIN range(3) r ON id = r.range "
                   "WHERE city = lower('OSLO')"),
              ElementsAre("new"));
  EXPECT_THAT(ErrorOf(ErrorKind::kCorrupt, [&] { Rows("FROM hudi($T)"); }), HasSubstr("/lima/"));
}

TEST_F(Sql, PassesNestedValuesThroughManyChunksUnchanged) {
  std::string lines;
  for (int id = 0; id < 10'000; ++id) {
    lines +=
        id % 7 == 0
            ? std::format("{{\"id\":{},\"ok\":null,\"stops\":null,\"car\":null}}\n", id)
            : std::format(
                  R"({{"id":{0},"ok":{1},"stops":[{{"name":"a long name for stop {0}"}},null],"car":{{"doors":[{0}]}}}})"
                  "\n",
                  id, id % 3 == 0);
  }
  const std::string nested = folder_ / "nested";
  Table(nested).Upsert(Text(lines), {.key = {"id"}}).value();
  EXPECT_EQ(Format(Run("FROM hudi('" + nested + "') ORDER BY id"), OutputFormat::kJsonLines),
            lines);
  EXPECT_THAT(Rows("SELECT sum(car.doors[1]), count(*) FILTER (ok) FROM hudi('" + nested + "')"),
              ElementsAre("42852858,2857"));
}

TEST_F(Sql, PrintsTypesThatNoTableHas) {
  EXPECT_EQ(
      Format(Run("SELECT sum(ts) a, 1::TINYINT b, 18446744073709551615::UBIGINT c, INTERVAL 90 "
                 "SECOND d, MAP {1: [2::SMALLINT]} e, "
                 "'x'::ENUM('x') f, TIMESTAMP_NS '2026-01-01 00:00:00.000000001' g, [1, 2]::INT[2] "
                 "h FROM hudi($T)"),
             OutputFormat::kJsonLines),
      R"({"a":3,"b":1,"c":18446744073709551615,"d":"P0M0DT90S","e":{"1":[2]},"f":"x","g":"2026-01-01T00:00:00.000000001","h":[1,2]})"
      "\n");
}

TEST_F(Sql, ReportsFaultsAndCarriesOn) {
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { Run("SELEC 1"); }), HasSubstr("syntax error"));
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { Run("FROM hudi('no such table')"); }),
              HasSubstr("is not a Hudi table"));
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { Rows("SELECT note::INT FROM hudi($T)"); }),
              HasSubstr("Conversion Error"));
  table_.Upsert(Trips("4,1,pune,d\n")).value();
  EXPECT_THAT(Rows("SELECT max(id) FROM hudi($T)"), ElementsAre("4"));
}

TEST(SqlScripts, SplitOnlyAtRealSemicolons) {
  const SqlScript script =
      SplitSql("SELECT ';''' AS \";\" /* ; */; ; -- it's;\nSELECT $a$;$a$;\nSELECT 'open;");
  EXPECT_THAT(script.statements,
              ElementsAre("SELECT ';''' AS \";\" /* ; */", "-- it's;\nSELECT $a$;$a$"));
  EXPECT_EQ(script.rest, "\nSELECT 'open;");
  EXPECT_EQ(SplitSql("SELECT 1; -- done").rest, "");
}

}  // namespace
}  // namespace parka::test
