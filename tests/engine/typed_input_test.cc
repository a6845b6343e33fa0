#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

using arrow::field;

class TypedInput : public TableTest {
 protected:
  void Upsert(const TypePtr& type, std::string_view rows) {
    table_
        .Upsert(
            Input::FromBatch(BatchOf({field("id", arrow::int64()), field("value", type)}, rows)),
            {.key = {"id"}})
        .value();
  }

  std::string Refusal(const TypePtr& type, std::string_view rows) {
    return ErrorOf(ErrorKind::kBadInput, [&] { Upsert(type, rows); });
  }
};

TEST_F(TypedInput, TakesTheNearestTypeThatAvroHas) {
  const BatchPtr rows = BatchOf(
      {field("id", arrow::uint32()), field("small", arrow::int8()),
       field("text", arrow::large_utf8()), field("view", arrow::utf8_view()),
       field("ns", arrow::timestamp(arrow::TimeUnit::NANO, "Asia/Tokyo")),
       field("pair", arrow::fixed_size_list(arrow::float32(), 2)), field("none", arrow::null()),
       field("kind", arrow::dictionary(arrow::int8(), arrow::utf8())),
       field("long_list", arrow::large_list(arrow::int16()))},
      R"([[4294967295, -1, "a", "b", 1000, [1, 2], null, "k", [3]]])");
  table_.Upsert(Input::FromBatch(rows), {.key = {"id"}}).value();
  EXPECT_THAT(RowsOf(table_.Read()),
              ElementsAre(R"(4294967295,-1,a,b,1970-01-01T00:00:00.000001Z,"[1.0,2.0]",,k,[3])"));
}

TEST_F(TypedInput, ConvertsNumbersOnlyWithoutLoss) {
  Upsert(arrow::int64(), "[[1, 1]]");
  Upsert(arrow::int32(), "[[2, 2]]");
  Upsert(arrow::float64(), "[[3, 3.0], [4, null]]");
  EXPECT_THAT(
      Refusal(arrow::float64(), "[[5, 5], [6, 6], [7, 7.5], [8, 8.5]]"),
      HasSubstr("row 3: column 'value': the double '7.5' does not fit the table's type, long"));
  EXPECT_THAT(Refusal(arrow::utf8(), R"([[5, null], [6, "6"]])"),
              HasSubstr("row 2: column 'value': found type string where the table has long"));
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,1", "2,2", "3,3", "4,"));
}

TEST_F(TypedInput, NeverRoundsADecimal) {
  Upsert(arrow::decimal128(38, 2), R"([[1, "12.34"]])");
  Upsert(arrow::decimal128(20, 4), R"([[2, "56.7800"]])");
  Upsert(arrow::int64(), "[[3, 7]]");
  EXPECT_THAT(Refusal(arrow::decimal128(20, 4), R"([[4, "56.7891"]])"),
              HasSubstr("'56.7891' does not fit"));
  EXPECT_THAT(Refusal(arrow::float64(), "[[4, 0.125]]"), HasSubstr("'0.125' does not fit"));
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,12.34", "2,56.78", "3,7.00"));
}

TEST_F(TypedInput, MatchesNestedFieldsByName) {
  Upsert(arrow::list(arrow::struct_({field("a", arrow::int64()), field("b", arrow::utf8())})),
         R"([[1, [[1, "x"]]]])");
  const TypePtr swapped =
      arrow::list(arrow::struct_({field("b", arrow::utf8()), field("a", arrow::float64())}));
  Upsert(swapped, R"([[2, [["y", 2], null]]])");
  EXPECT_THAT(Refusal(swapped, R"([[3, [["y", 2], ["y", 3]]], [4, [["z", 0.5]]]])"),
              HasSubstr("row 2: column 'value'"));
  EXPECT_EQ(Format(table_.Read(), OutputFormat::kJsonLines),
            "{\"id\":1,\"value\":[{\"a\":1,\"b\":\"x\"}]}\n{\"id\":2,\"value\":[{\"a\":2,\"b\":"
            "\"y\"},null]}\n");
}

TEST_F(TypedInput, RefusesWhatHudiCannotStore) {
  EXPECT_THAT(Refusal(arrow::map(arrow::int32(), arrow::int32()), "[[1, null]]"),
              HasSubstr("column 'value' is a map with int32 keys"));
  EXPECT_THAT(Refusal(arrow::duration(arrow::TimeUnit::SECOND), "[[1, 1]]"),
              HasSubstr("column 'value' has type duration"));
  EXPECT_THAT(Refusal(arrow::timestamp(arrow::TimeUnit::NANO), "[[1, 1]]"),
              HasSubstr("row 1: column 'value'"));
  EXPECT_FALSE(std::filesystem::exists(path_));
}

TEST_F(TypedInput, OrdersByAnyPlainType) {
  const std::vector<std::tuple<TypePtr, std::string, std::string>> ascending = {
      {arrow::float64(), "-2.5", "-0.5"},
      {arrow::float32(), "Infinity", "NaN"},
      {arrow::decimal128(30, 1), R"("-1.0")", R"("9.0")"},
      {arrow::utf8(), R"("10")", R"("9")"},
      {arrow::boolean(), "false", "true"},
      {arrow::date32(), "-1", "1"},
      {arrow::timestamp(arrow::TimeUnit::MILLI, "UTC"), "1000", "2000"}};
  for (const auto& [type, low, high] : ascending) {
    std::filesystem::remove_all(path_);
    const auto rows = [&](const std::string& first, const std::string& second, int write) {
      return Input::FromBatch(
          BatchOf({field("id", arrow::int32()), field("ts", type), field("write", arrow::int32())},
                  std::format("[[1, {0}, {2}], [2, {1}, {2}]]", first, second, write)));
    };
    table_
        .Upsert(rows(low, high, 1),
                {.key = {"id"}, .order_by = {"ts"}, .type = TableType::kMergeOnRead})
        .value();
    table_.Upsert(rows(high, low, 2)).value();
    const ReadOptions read{.select = {.columns = {"id", "write"}}};
    EXPECT_THAT(RowsOf(table_.Read(read)), ElementsAre("1,2", "2,1")) << type->ToString();
    table_.Delete(rows(low, high, 3)).value();
    EXPECT_THAT(RowsOf(table_.Read(read)), ElementsAre("1,2")) << type->ToString();
  }
}

}  // namespace
}  // namespace parka::test
