#include <filesystem>
#include <string>
#include <vector>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "schema/column_names.h"
#include "support/process.h"
#include "support/table_test.h"
#include "write/source.h"

namespace parka::test {
namespace {

using arrow::field;

constexpr std::string_view kClean =
    "id,day,seen,amount,count,ok,note\n"
    "007,2024-01-31,2024-01-02T20:30:00,1234.5,12000,true,\"a, b\"\n"
    "008,2024-02-03,,-0.25,,false,NA\n";

class MessyInput : public TableTest {
 protected:
  Input File(std::string_view text, const InputOptions& options = {}) {
    return Input::FromFiles({folder_.Write("messy", text)}, options);
  }

  std::string Json() { return Format(table_.Read(), OutputFormat::kJsonLines); }

  std::string Create(std::string_view text, const InputOptions& options = {}) {
    std::filesystem::remove_all(path_);
    table_.Upsert(File(text, options), {.key = {"id"}}).value();
    return Json();
  }

  std::string Refusal(std::string_view text, const InputOptions& options = {}) {
    return ErrorOf(ErrorKind::kBadInput, [&] { Create(text, options); });
  }

  // Into an emptied table with the clean file's columns.
  std::string Refill(std::string_view text) {
    Create(kClean);
    table_.Delete(File("ID\n007\n008\n")).value();
    table_.Upsert(File(text)).value();
    return Json();
  }

  std::string Infer(std::string_view text, const arrow::FieldVector& table) {
    return File(text)
        .sources()[0]
        ->InferSchema({.table = arrow::schema(table)}, *ThreadPool(1))
        ->ToString();
  }
};

TEST_F(MessyInput, GivesTheSameTableAsACleanFile) {
  const std::string expected = Create(kClean);
  ASSERT_THAT(expected, HasSubstr(R"({"id":"008","day":"2024-02-03","seen":null,"amount":-0.25,)"
                                  R"("count":null,"ok":false,"note":"NA"})"));
  for (const char* text : {
           "\xEF\xBB\xBFsep=;\r\nid;day;seen;amount;count;ok;note\r\n"
           "007;31.01.2024;02.01.2024 20:30;1.234,5;12.000;TRUE;a, b\r\n;;;;;;\r\n"
           "008;03.02.2024;;-0,25;n/a;FALSE;NA\r\n;;;;;;\r\n",

           "Trips, all of them\n\nid;day;seen;amount;count;ok;note\n"
           "007;31 Jan 2024;2-Jan-2024 20:30:00;1\u00A0234,5;12\u00A0000;True;a, b\n"
           "008;3 February 2024;NULL;\u22120,25;;False;NA\n",

           "Report,,,,,,,\nFrom:,2024-01-01,,,,,,\n,,,,,,,\nid,day,seen,amount,count,ok,note,\n"
           "007,1/31/2024,1/2/2024 8:30 PM,\"1,234.50\",\"12,000\",true,\"a, b\",\n   \n"
           "008,2/3/2024,,(0.25),#N/A,false,NA,\n",

           "# Exported today\rid, day, seen, amount, count, ok, note\r"
           "007, \"Jan 31, 2024\", 2024/01/02 20:30, 1.2345E+03, 12000, true, \"a, b\"\r"
           "008, 2024/2/3, , 0.25-, , false, NA",

           "id|day|seen|amount|count|ok|note\n"
           "007|2024-01-31|2024-01-02 20:30|1'234.5|12000|true|a, b|\n"
           "008|2024-02-03||-.25||false|NA|\n",
       }) {
    EXPECT_EQ(Create(text), expected) << text;
    EXPECT_EQ(Refill(text), expected) << text;
  }
  EXPECT_EQ(Refill("NOTE\tOk\tCount\tAmount\tSeen\tDay\tID\n"
                   "a, b\tyes\t12000.0\t1234,5\t2024-01-02 20:30\t2024-01-31 00:00:00\t007\n"
                   "NA\tno\t\t-0,25\t\t2024-02-03\t008\n"),
            expected);
  EXPECT_EQ(Refill(R"([
  {"ID": "007", "Day": "31/01/2024", "seen": "2 Jan 2024 20:30", "amount": "1,234.5",
   "count": 12000, "ok": true, "note": "a, b"},
  {"id": "008", "day": "2024-02-03", "amount": -0.25, "count": "n/a", "ok": false, "note": "NA"}
])"),
            expected);
}

TEST_F(MessyInput, FindsTheHeaderBelowATitleOfItsWidth) {
  EXPECT_EQ(Create("Trips, March\n\nid,a\n1,2\n"), "{\"id\":1,\"a\":2}\n");
  EXPECT_EQ(Create("# Trips, March\nid,a\n1,2\n"), "{\"id\":1,\"a\":2}\n");
  EXPECT_EQ(Create("My keys\r\n\r\nid\r\n1\r\n"), "{\"id\":1}\n");
  EXPECT_THAT(Refusal("Export\nDate:,2024-01-01\nid,a\nx,y\n"), HasSubstr("--skip-rows"));
  EXPECT_THAT(Refusal("\"id,a\n1,2\n"), HasSubstr("never closed"));
}

TEST_F(MessyInput, AsksForAFlagWhereItCouldOnlyGuess) {
  struct Case {
    std::string text;
    std::string flag;
    InputOptions settled;
    std::string value;
  };
  const std::vector<Case> cases = {
      {"id,v\n1,01/02/2024\n",
       "--date-order",
       {.date_order = DateOrder::kDayFirst},
       "\"2024-02-01\""},
      {"id,v\n1,1/2/24\n",
       "--date-order",
       {.date_order = DateOrder::kMonthFirst},
       "\"2024-01-02\""},
      {"id;v\n1;1.234\n", "--decimal-comma", {.decimal_mark = DecimalMark::kComma}, "1234"},
      {"id;v\n1;1,234\n", "--decimal-comma", {.decimal_mark = DecimalMark::kComma}, "1.234"},
      {"id,v\n1,\"1,234\"\n", "--decimal-point", {.decimal_mark = DecimalMark::kPoint}, "1234"},
      {"id,v\n1,\"1,2\"\n", "--decimal-point", {.decimal_mark = DecimalMark::kPoint}, "\"1,2\""},
      {"id,v\n1,5\nTotal,5\n", "--totals-row", {.totals_row = TotalsRow::kSkip}, "5"},
      {"id,v\n1,caf\xE9\n", "--encoding", {.encoding = "windows-1252"}, "\"café\""},
      {"a,b\nid,v\n1,x\n", "is missing", {.skip_rows = 1}, "\"x\""},
      {std::string("\xFF\xFEi\0d\0,\0v\0\n\0\x31\0,\0\xE9\0", 18),
       "--encoding utf-16",
       {.encoding = "utf-16"},
       "\"é\""},
  };
  for (const Case& one : cases) {
    EXPECT_THAT(Refusal(one.text), HasSubstr(one.flag));
    EXPECT_EQ(Create(one.text, one.settled), "{\"id\":1,\"v\":" + one.value + "}\n");
  }
  EXPECT_THAT(Refusal("id;a,b\n1;2,x\n"), HasSubstr("--delimiter"));
  EXPECT_THAT(Refusal("id\n\x81\n", {.encoding = "ascii"}), HasSubstr("byte 3 is not valid"));
}

TEST_F(MessyInput, HasFlagsOnTheCommandLine) {
  Parka({"upsert", path_, "--null", "-", "--null", "?", "-", "--key", "id", "--delimiter", ":",
         "--decimal-comma", "--date-order", "mdy", "--skip-rows", "1", "--input-format", "csv"},
        "[draft]\nid:a:b:c:d\n1:1.234:01/02/2024:-:?\n");
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,1234,2024-01-02,,"));
}

TEST_F(MessyInput, LeavesAloneWhatOnlyLooksMessy) {
  EXPECT_EQ(Create("id,v,ip,phone,label,version,list,padded\n"
                   "1,1.234,192.168.100.200,555 123 456,(1),1.2.24,\"1,2\", x\n2,0.5,,,,,,\n"),
            R"x({"id":1,"v":1.234,"ip":"192.168.100.200","phone":"555 123 456","label":"(1)",)x"
            R"("version":"1.2.24","list":"1,2","padded":" x"})"
            "\n"
            R"({"id":2,"v":0.5,"ip":null,"phone":null,"label":null,"version":null,"list":null,)"
            R"("padded":null})"
            "\n");
  EXPECT_EQ(Create("id\na|b\nc|d\n"), "{\"id\":\"a|b\"}\n{\"id\":\"c|d\"}\n");
  EXPECT_EQ(Create("ORCID,id\nx,1\ny,NA\n"),
            "{\"ORCID\":\"x\",\"id\":\"1\"}\n{\"ORCID\":\"y\",\"id\":\"NA\"}\n");
  EXPECT_EQ(Create(",id\n0,a\n"), "{\"_c0\":0,\"id\":\"a\"}\n");
}

TEST_F(MessyInput, TakesHabitsFromFarIntoTheFile) {
  std::string text = "id;day;amount\n";
  for (int id = 0; id < 250'000; ++id) text += std::to_string(id) + ";01/02/2024;1.500\n";
  Create("id,day,amount\n0,2020-01-01,0.5\n");
  table_.Upsert(File(text + "-1;01/13/2024;2,5\n")).value();
  const Lines rows = RowsOf(table_.Read());
  EXPECT_THAT(std::span(rows).first(2), ElementsAre("-1,2024-01-13,2.5", "0,2024-01-02,1500.0"));
}

TEST_F(MessyInput, TreatsNamesTheSameInEveryFormat) {
  EXPECT_EQ(Create(R"x({"id": 1, "Fare (€)": 2, "2nd leg": {"to-city": "a"}, "名前": "n"})x"),
            R"({"id":1,"Fare_":2,"_2nd_leg":{"to_city":"a"},"u540Du524D":"n"})"
            "\n");
  table_.Upsert(File("id,fare (€),2ND LEG\n2,3,\"{\"\"TO CITY\"\":\"\"b\"\"}\"\n")).value();
  table_
      .Upsert(Input::FromBatch(
          BatchOf({field("Id", arrow::int64()),
                   field("2nd Leg", arrow::struct_({field("To.City", arrow::utf8())}))},
                  R"([[3, ["c"]]])")))
      .value();
  EXPECT_THAT(Json(), AllOf(HasSubstr(R"("Fare_":3,"_2nd_leg":{"to_city":"b"})"),
                            HasSubstr(R"({"id":3,"Fare_":null,"_2nd_leg":{"to_city":"c"})")));
  const SchemaPtr columns = table_.Read()->schema();
  EXPECT_EQ(ResolveColumnPath(*columns, "2nd leg.TO.CITY"), "_2nd_leg.to_city");
  EXPECT_EQ(ResolveColumnPath(*columns, "ID"), "id");
  EXPECT_EQ(ResolveColumnPath(*columns, "no such"), "no such");
  EXPECT_THAT(Refusal(R"({"id": 1, "a b": 1, "a-b": 2})"), HasSubstr("'a b' and 'a-b'"));
}

TEST_F(MessyInput, InfersTheTablesTypesUnlessAValueNeedsMore) {
  const auto place = [](arrow::FieldVector more) {
    more.insert(more.begin(), {field("lat", arrow::float32()), field("city", arrow::utf8())});
    return field("place", arrow::struct_(more));
  };
  const auto tags = [](const TypePtr& value) {
    return field("tags", arrow::map(arrow::utf8(), value));
  };
  const auto price = field("price", arrow::decimal128(9, 2));
  const arrow::FieldVector table = {field("a", arrow::int32()),    field("b", arrow::int32()),
                                    field("c", arrow::int32()),    price,
                                    tags(arrow::int32()),          place({}),
                                    field("absent", arrow::utf8())};
  const arrow::Schema expected({field("a", arrow::int32()), field("b", arrow::int64()),
                                field("c", arrow::float64()), price, tags(arrow::float64()),
                                place({field("zip_code", arrow::int64())}),
                                field("new_one", arrow::boolean())});
  EXPECT_EQ(Infer(R"({"A": 3.0, "b": 3000000000, "c": 1.5, "Price": 1, "tags": {"x": 1, "y": 0.5},)"
                  R"( "place": {"CITY": "o", "zip code": 1}, "new one": true})",
                  table),
            expected.ToString());
  EXPECT_EQ(Infer("A;b;c;Price;tags;place;new one\n"
                  "03;3000000000;1,5;1;{\"y\": 0.5};{\"CITY\": \"o\", \"zip code\": 1};true\n",
                  table),
            expected.ToString());
}

}  // namespace
}  // namespace parka::test
