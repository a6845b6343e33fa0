#include <format>
#include <string>
#include <vector>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "schema/conform.h"
#include "support/table_test.h"
#include "write/intake.h"

namespace parka::test {
namespace {

using arrow::field;
using testing::StartsWith;

class RejectedInput : public TableTest {
 protected:
  void Load(const Input& input, std::int64_t bytes_ahead = Intake().bytes_ahead) {
    kept_ = rejected_ = {};
    const auto prepare = [&](const arrow::RecordBatch& batch) -> std::function<void()> {
      return [this, rows = Conform(batch, columns_, Origin::kInput)] {
        for (std::int64_t row = 0; row < rows->num_rows(); ++row)
          kept_.push_back(RowAsJson(*rows, row));
      };
    };
    const auto reject = [&](const RejectedRow& row) {
      rejected_.push_back(std::format("{}|{}|{}", row.place, row.text, row.reason));
    };
    ReadSources({.executor = ThreadPool(2)}, input.sources(),
                {{columns_}, prepare, reject, bytes_ahead});
  }

  std::string Refusal(const Input& input) {
    return ErrorOf(ErrorKind::kBadInput, [&] { Load(input); });
  }

  SchemaPtr columns_ =
      arrow::schema({field("id", arrow::int32(), false), field("v", arrow::int32())});
  Lines kept_;
  Lines rejected_;
};

TEST_F(RejectedInput, FromCsvHasItsPlaceTextAndReason) {
  Load(Text("id,v\n1,1\n2\n\n,\n,3\n4,\"x\ny\"\n5,5\n6,6,6\n"));
  EXPECT_THAT(kept_, ElementsAre(R"({"id":1,"v":1})", R"({"id":5,"v":5})"));
  EXPECT_THAT(rejected_, ElementsAre(StartsWith("row 2 (line 3)|2|found 1 values"),
                                     StartsWith("row 3 (line 6)|,3|column 'id'"),
                                     StartsWith("row 4 (line 7)|4,\"x\ny\"|column 'v'"),
                                     StartsWith("row 6 (line 10)|6,6,6|found 3 values")));
}

TEST_F(RejectedInput, FromJsonAddsNoColumn) {
  const Input input = Text(
      "{\"id\": 1, \"v\": \"x\"}\n{\"id\": 2}\n{\"odd\": 3, \"v\n\nno\n{\"v\": 5}\n{\"id\": 6}\n");
  Load(input);
  EXPECT_THAT(kept_, ElementsAre(R"({"id":2,"v":null})", R"({"id":6,"v":null})"));
  EXPECT_THAT(rejected_, ElementsAre(StartsWith(R"(row 1|{"id": 1, "v": "x"}|column 'v')"),
                                     AllOf(StartsWith("row 3|"), HasSubstr("malformed")),
                                     StartsWith("row 4 (line 5)|no|"),
                                     StartsWith(R"(row 5 (line 6)|{"v": 5}|column 'id')")));
  EXPECT_THAT(
      input.sources()[0]->InferSchema({.skips_bad_rows = true}, *ThreadPool(1))->field_names(),
      ElementsAre("id", "v"));
}

TEST_F(RejectedInput, FromTypedRowsIsJsonWhetherHeldOrStreamed) {
  for (const std::int64_t bytes_ahead : {1, 1 << 30}) {
    Load(Input::FromBatch(BatchOf({field("id", arrow::int8()), field("v", arrow::float64())},
                                  "[[1, 0.5], [2, 2], [null, 3], [4, 4]]")),
         bytes_ahead);
    EXPECT_THAT(kept_, ElementsAre(R"({"id":2,"v":2})", R"({"id":4,"v":4})"));
    EXPECT_THAT(rejected_, ElementsAre(StartsWith(R"(row 1|{"id":1,"v":0.5}|column 'v')"),
                                       StartsWith(R"(row 3|{"id":null,"v":3}|column 'id')")));
  }
}

TEST_F(RejectedInput, MayBeHalfOfSeveralParts) {
  constexpr int kRows = 60'000;
  const std::string padding(150, ' ');
  std::string text = "id,v\n";
  for (int row = 1; row <= kRows; ++row)
    text += std::format("{},{}{}\n", row % 4 == 2 ? "" : std::to_string(row),
                        row % 4 == 0 ? "x" : "1", padding);
  Load(Text(text));
  ASSERT_THAT(kept_, SizeIs(kRows / 2));
  ASSERT_THAT(rejected_, SizeIs(kRows / 2));
  for (int i = 0; i < kRows / 2; ++i) {
    ASSERT_EQ(kept_[i], std::format(R"({{"id":{},"v":1}})", (2 * i) + 1));
    ASSERT_THAT(rejected_[i],
                StartsWith(std::format("row {} (line {})|", (2 * i) + 2, (2 * i) + 3)));
  }
}

TEST_F(RejectedInput, IsNeverTheFaultOfAWholeFile) {
  EXPECT_THAT(Refusal(Text("id,v\n1,1\n2,\"2\n3,3\n")), HasSubstr("never closed"));
  EXPECT_THAT(Refusal(Text("v\n1\n")), HasSubstr("column 'id'"));
  EXPECT_THAT(Refusal(Text("id;v\n1;1.000\n")), HasSubstr("--decimal-comma"));
  EXPECT_THAT(Refusal(Text("{\"id\": 1}\n{\"id\": 2, \"w\": 2}\n")),
              HasSubstr("row 2: the table has no column 'w'"));
  EXPECT_THAT(Refusal(Input::FromBatch(BatchOf({field("id", arrow::utf8())}, R"([["1"], ["2"]])"))),
              HasSubstr("found type string"));
  EXPECT_THAT(rejected_, IsEmpty());
}

}  // namespace
}  // namespace parka::test
