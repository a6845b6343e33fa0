#include "support/table_test.h"

namespace parka::test {
namespace {

class TextInput : public TableTest {
 protected:
  std::string Refusal(const std::string& text) {
    return ErrorOf(ErrorKind::kBadInput,
                   [&] { table_.Upsert(Text(text), {.key = {"id"}}).value(); });
  }

  // Several parts long.
  static std::string Repeated(std::format_string<int&> line) {
    std::string text;
    for (int id = 0; id < 300'000; ++id) text += std::format(line, id);
    return text;
  }
};

TEST_F(TextInput, IsTheSameHoweverItWasSaved) {
  for (const char* text :
       {"id,note\n1,é\n2,\n", "\xEF\xBB\xBFid,note\r\n1,é\r\n\r\n2,",
        "\"id\", note\n\"1\",\"é\"\n 2 ,\n", "id\tnote\n1\té\n2\t\n",
        "\xEF\xBB\xBF{\"id\":1,\"note\":\"\\u00e9\"}\r\n\r\n  {\"note\":null,\"id\":2}"}) {
    std::filesystem::remove_all(path_);
    table_.Upsert(Text(text), {.key = {"id"}}).value();
    EXPECT_EQ(Format(table_.Read(), OutputFormat::kJsonLines),
              "{\"id\":1,\"note\":\"é\"}\n{\"id\":2,\"note\":null}\n")
        << text;
  }
}

TEST_F(TextInput, TakesTypesFromEveryRowOfEveryFile) {
  folder_.Write("in/a.csv",
                "id,amount,code\n" + Repeated("{},1,\"some text\nwith a break\"\n") + "-1,0.5,x\n");
  folder_.Write("in/b.jsonl", Repeated("{{\"id\": 1000000{}, \"amount\": 2}}\n") +
                                  R"({"id": -2, "extra": [1, 2.5]})");
  folder_.Write("in/_SUCCESS", "");
  EXPECT_EQ(
      table_.Upsert(Input::FromFiles({folder_ / "in"}), {.key = {"id"}}).value().rows.inserted,
      600'002);
  const Lines rows = RowsOf(table_.Read({.select = {.columns = {"id", "amount", "extra"}}}));
  EXPECT_THAT(std::span(rows).first(3), ElementsAre("-1,0.5,", "-2,,\"[1.0,2.5]\"", "0,1.0,"));
}

TEST_F(TextInput, CutsArraysAndPaddedRowsBetweenRows) {
  table_
      .Upsert(Text("[" + Repeated(R"({{"id": {}, "note": "]}},\"["}},)") + R"({"id": -1}])"),
              {.key = {"id"}})
      .value();
  const Lines rows = RowsOf(table_.Read());
  EXPECT_THAT(std::span(rows).first(2), ElementsAre("-1,", R"(0,"]},""[")"));
  EXPECT_EQ(table_.Upsert(Text("id, note\r\n" + Repeated("{}, \"a,\nb\nc\nd\"\r\n")))
                .value()
                .rows.updated,
            300'000);
  EXPECT_THAT(Refusal("id, note\r\n" + Repeated("{}, \"a,\nb\nc\"\r\n") + ",\r\n, x\r\n"),
              HasSubstr("row 300001 (line 900003): column 'id'"));
}

TEST_F(TextInput, KeepsANulWhereverItIs) {
  std::string text = "id,note\n";
  std::string expected;
  for (int id = 0; id < 30; ++id) {
    const std::string note(40 + id, 'x');
    text += std::format("{0},{2}{1}{3}{2}\n", id, note, id % 2 == 0 ? "\"" : "", '\0');
    expected += std::format("{{\"id\":{},\"note\":\"{}\\u0000\"}}\n", id, note);
  }
  table_.Upsert(Text(text), {.key = {"id"}}).value();
  EXPECT_EQ(SortedLines(Format(table_.Read(), OutputFormat::kJsonLines)), SortedLines(expected));
}

TEST_F(TextInput, NamesARowFarIntoTheFile) {
  EXPECT_THAT(Refusal("id,note\n" + Repeated("{},\"two lines of\nsome text\"\n") + "\n,x\n"),
              HasSubstr("row 300001 (line 600003): column 'id'"));
  EXPECT_THAT(
      Refusal(Repeated("{{\"id\": {}, \"note\": \"text\"}}\n") + "{\"id\": 1, \"note\": 2}\n"),
      HasSubstr("row 300001: column 'note'"));
}

TEST_F(TextInput, NamesWhatItCannotRead) {
  EXPECT_THAT(Refusal("id,note\n1,ok\n2,caf\xE9\n"),
              HasSubstr("row 2 (line 3): column 'note': the value is not a valid UTF-8"));
  EXPECT_THAT(Refusal("\xFF\xFEi"), HasSubstr("UTF-16"));
  EXPECT_THAT(Refusal("{\"id\": \"\xE9\"}"), HasSubstr("--encoding"));
  EXPECT_THAT(Refusal("{\"id\": 1}\n[2]"), HasSubstr("one whole object on each line"));
  EXPECT_THAT(Refusal("[{\"id\": 1},\n7]"), HasSubstr("row 2: found '7'"));
  EXPECT_THAT(Refusal("[{\"id\": 1}, {\"id\": 2}"), HasSubstr("truncated"));
  EXPECT_THAT(Refusal("[{\"id\": 1}, {\"id\": 2, \"a\": [3]"), HasSubstr("truncated"));
}

TEST_F(TextInput, PastTheLimitsIsRefused) {
  EXPECT_THAT(Refusal("{\"id\": 1, \"deep\": " + std::string(100'000, '[') +
                      std::string(100'000, ']') + "}"),
              HasSubstr("deeper than 64"));
  EXPECT_THAT(Refusal("id,note\n1," + std::string(65 << 20, 'x') + "\n"),
              HasSubstr("longer than 64 MiB"));
  EXPECT_THAT(Refusal("{" + Repeated("\"k{}\":1,") + "\"id\":1}"),
              HasSubstr("more than 50000 columns"));
}

}  // namespace
}  // namespace parka::test
