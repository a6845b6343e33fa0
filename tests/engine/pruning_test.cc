#include <random>

#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include "base/fail.h"
#include "base/text.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

constexpr const char* kSchema = R"({"type": "record", "name": "r", "fields": [
  {"name": "id", "type": "long"}, {"name": "ts", "type": "int"}, {"name": "city", "type": ["null", "string"]},
  {"name": "n", "type": ["null", "int"]}, {"name": "x", "type": ["null", "double"]}, {"name": "f", "type": ["null", "float"]},
  {"name": "s", "type": ["null", "string"]}, {"name": "ok", "type": ["null", "boolean"]},
  {"name": "d", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}]},
  {"name": "day", "type": ["null", {"type": "int", "logicalType": "date"}]},
  {"name": "t", "type": ["null", {"type": "long", "logicalType": "timestamp-millis"}]},
  {"name": "list", "type": ["null", {"type": "array", "items": "int"}]}]})";

class Pruning : public EachTypeTest {
 protected:
  static constexpr int kRows = 600;

  int Below(int limit) { return static_cast<int>(random_() % limit); }
  std::string OneOf(const Lines& choices) {
    return choices[Below(static_cast<int>(choices.size()))];
  }

  // Values follow `rank`, so that statistics tell pages apart, with the awkward ones among them.
  std::string Value(const std::string& column, int rank) {
    if (column == "id" || column == "ts") return std::to_string(column == "id" ? rank : rank % 5);
    if (column == "city") return OneOf({"oslo", "lima", "a/b"});
    if (column == "n") return std::to_string((rank / 7) - 40);
    if (column == "ok") return rank % 200 < 100 ? "true" : "false";
    if (column == "d") return std::format("{}.{:02}", (rank / 10) - 30, rank % 100);
    if (column == "day")
      return std::format("2026-{:02}-{:02}", 1 + (rank / 60 % 12), 1 + (rank % 28));
    if (column == "t") return std::format("2026-01-01 00:{:02}:00.{:03}", rank / 11 % 60, rank);
    // Some strings are too long for Parquet's statistics.
    if (column == "s")
      return std::format("{}{:03}{}", rank > 400 ? "é" : "k", rank,
                         std::string(rank % 97 == 0 ? 5000 : 0, 'z'));
    return Below(25) == 0 ? OneOf({"NaN", "-0.0", "0.0", "Infinity", "-Infinity"})
                          : std::to_string((rank - 300) / 10.0);
  }

  std::string Row(int id, int ts, int rank) {
    std::string row =
        std::format("{},{},{}", id, ts, Lines{"oslo", "lima", "a/b", "", "\"\""}[id % 5]);
    for (const std::string& column : nullable_) {
      const bool is_null = Below(30) == 0 || (rank / 50 == 3 && column != "s");
      row += "," + (is_null ? "" : Value(column, rank));
    }
    return row + std::format(",[{}]\n", id);
  }

  void Upsert(const std::string& rows) {
    WriteOptions options = Definition(GetParam());
    options.avro_schema = kSchema;
    table_.Upsert(Text("id,ts,city," + Join(nullable_, ",") + ",list\n" + rows), options).value();
  }

  // As another writer might have: with tiny row groups and pages, and no checksums in the commit.
  void RewriteBaseFilesInSmallPieces() const {
    for (const auto& path : FindFiles(path_, ".parquet")) {
      const auto reader = Check(parquet::arrow::OpenFile(Check(arrow::io::ReadableFile::Open(path)),
                                                         arrow::default_memory_pool()));
      const auto rows = Check(reader->ReadTable());
      const auto properties =
          parquet::WriterProperties::Builder().max_rows_per_page(8)->write_batch_size(8)->build();
      Check(parquet::arrow::WriteTable(*rows, arrow::default_memory_pool(),
                                       Check(arrow::io::FileOutputStream::Open(path)), 50,
                                       properties));
    }
    for (const auto& path : FindFiles(path_ + "/.hoodie/timeline", "_")) {
      std::string commit = ReadText(path);
      WriteText(path, commit.replace(commit.find("parka.crc32"), 5, "other"));
    }
  }

  std::string Comparison() {
    const std::string column = Below(3) == 0 ? OneOf({"id", "ts", "city"}) : OneOf(nullable_);
    const auto literal = [&] { return "'" + Value(column, Below(kRows + 20)) + "'"; };
    switch (Below(8)) {
      case 0:
        return column + OneOf({" IS NULL", " IS NOT NULL"});
      case 1:
        return std::format("{} IN ({}, {}, {}, {}, {}, {}, NULL)", column, literal(), literal(),
                           literal(), literal(), literal(), literal());
      case 2:
        return std::format("{} BETWEEN {} AND {}", column, literal(), literal());
      case 3:
        return literal() + OneOf({" < ", " >= "}) + column;
      default:
        return column + OneOf({" = ", " = ", " <> ", " < ", " <= ", " > ", " >= "}) + literal();
    }
  }

  std::string AnyCondition(int depth) {
    if (depth == 0 || Below(3) == 0) return Comparison();
    if (Below(5) == 0) return "NOT (" + AnyCondition(depth - 1) + ")";
    const std::string left = AnyCondition(depth - 1);
    return "(" + left + OneOf({" AND ", " OR "}) + AnyCondition(depth - 1) + ")";
  }

  void FillTable() {
    std::string rows;
    for (int id = 0; id < kRows; ++id) rows += Row(id, 1, id);
    Upsert(rows);
    for (const int ts : {3, 2}) {
      rows.clear();
      for (int i = 0; i < 20; ++i) rows += Row(Below(kRows), ts, Below(kRows));
      Upsert(rows);
    }
    table_.Delete(Text("id\n7\n100\n333\n")).value();
    RewriteBaseFilesInSmallPieces();
  }

  Explanation Explain(const std::string& where) const {
    return table_.Explain(ReadOptions{.select = {.where = where}});
  }

  Lines nullable_ = {"n", "x", "f", "s", "ok", "d", "day", "t"};
  std::mt19937 random_{GetParam() == TableType::kMergeOnRead ? 1U : 2U};
};

TEST_P(Pruning, NeverChangesTheRows) {
  FillTable();
  int pruned = 0;
  int answered = 0;
  for (int round = 0; round < 150; ++round) {
    const std::string where = AnyCondition(2);
    const Lines all = RowsOf(table_.Read({.select = {.where = where, .skips_data = false}}));
    ASSERT_EQ(RowsOf(table_.Read({.select = {.where = where}})), all) << where;
    answered += all.empty() ? 0 : 1;
    if (round % 5 == 0) pruned += Explain(where).rows.skipped > 0 ? 1 : 0;
  }
  EXPECT_GT(answered, 75);
  EXPECT_GT(pruned, 8);
}

TEST_P(Pruning, SkipsAtEveryLevel) {
  FillTable();
  EXPECT_EQ(Explain("city = 'a/b'").partitions.skipped, 2)
      << "the default partition may hold any empty value";
  EXPECT_EQ(Explain("ts > 9").base_files.skipped, 4);
  EXPECT_GT(Explain("id < 100").row_groups.skipped, 3);
  EXPECT_GT(Explain("id BETWEEN 100 AND 110").rows.skipped, 100);
  EXPECT_EQ(Explain("x > 1000").base_files.skipped, 0) << "a NaN may hide there";

  const Explanation lookup = Explain("id = 42");
  EXPECT_EQ(lookup.rows.total - lookup.rows.skipped, 1);
  EXPECT_THAT(RowsOf(table_.Read({.select = {.columns = {"list"}, .where = "id = 42"}})),
              ElementsAre("[42]"));
}

TEST_P(Pruning, DoesNotBringBackAReplacedRow) {
  table_.Upsert(Trips("1,1,oslo,old\n2,1,oslo,old\n3,1,oslo,kept\n"), Definition(GetParam()))
      .value();
  table_.Upsert(Text("id,ts,city,note,_hoodie_is_deleted\n1,2,oslo,new,\n2,2,oslo,,true\n"))
      .value();
  const auto ids_where = [&](const char* where) {
    return RowsOf(table_.Read({.select = {.columns = {"id"}, .where = where}}));
  };
  EXPECT_THAT(ids_where("note = 'old'"), IsEmpty());
  EXPECT_THAT(ids_where("ts = 2"), ElementsAre("1"));
  EXPECT_THAT(ids_where("id = 2"), IsEmpty());
  EXPECT_THAT(ids_where("length(NOTE) > 3 -- any SQL"), ElementsAre("3"));
  EXPECT_THAT(ids_where("3 = (SELECT max(range) FROM range(9) WHERE range = id)"),
              ElementsAre("3"));
  EXPECT_THAT(ids_where("_hoodie_record_key IN ('1', '2')"), ElementsAre("1"));
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { ids_where("nite = 1"); }), HasSubstr("nite"));
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { ids_where("true; SELECT 1"); }),
              HasSubstr("semicolon"));
}

TEST_P(Pruning, FindsAKeyThatOnlyALogHas) {
  WriteOptions options = Definition(GetParam());
  options.hudi = {{"hoodie.index.type", "BUCKET"}, {"hoodie.bucket.index.num.buckets", "1"}};
  const std::string long_key(200, 'k');
  table_.Upsert(Trips("base,1,oslo,a\n"), options).value();
  table_.Upsert(Trips("log,1,oslo,b\ngone,1,oslo,c\n" + long_key + ",1,oslo,absent\n")).value();
  table_.Delete(Text("id\ngone\n")).value();
  const auto note_of = [&](const std::string& key) {
    return RowsOf(table_.Read({.select = {.columns = {"note"}, .where = "id = '" + key + "'"}}));
  };
  EXPECT_THAT(note_of("base"), ElementsAre("a"));
  EXPECT_THAT(note_of("log"), ElementsAre("b"));
  EXPECT_THAT(note_of(long_key), ElementsAre("absent"));
  for (const char* key : {"gone", "absent", "lo"}) EXPECT_THAT(note_of(key), IsEmpty()) << key;
}

PARKA_FOR_EACH_TABLE_TYPE(Pruning);

}  // namespace
}  // namespace parka::test
