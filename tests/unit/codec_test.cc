#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "codec/bloom_filter.h"
#include "codec/log_content.h"
#include "codec/log_file.h"
#include "codec/properties.h"
#include "schema/column_builder.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

using namespace std::string_literals;

TEST(Murmur, MatchesHudisChain) {
  EXPECT_EQ(HudiMurmur("TXN-001", 0), -1349093075);
  EXPECT_EQ(HudiMurmur("TXN-001", -1349093075), 2127899483);
  EXPECT_EQ(HudiMurmur("TXN-001", 2127899483), -1078487205);
}

// The builder hashes eight keys at once, and the view one at a time.
TEST(BloomFilter, HoldsKeysOfEveryLengthAndFewOthers) {
  const auto random = SeededRandom(1);
  const auto key = [&](std::size_t length) {
    std::string text(length, '\0');
    for (char& c : text) c = static_cast<char>(random->Next());
    return text;
  };
  ColumnBuilder builder(arrow::utf8());
  for (std::size_t i = 0; i < 5000; ++i)
    builder.AppendBytes(key(i < 2500 ? i / 50 : random->Next() % 50));
  const auto keys = std::static_pointer_cast<arrow::StringArray>(builder.Finish());
  BloomFilterBuilder filter(keys->length());
  filter.Add(*keys);

  const std::string base64 = filter.Finish();
  const BloomFilterView view(base64, /*is_dynamic=*/true);
  int false_positives = 0;
  for (std::int64_t row = 0; row < keys->length(); ++row) {
    ASSERT_TRUE(view.MayContain(keys->GetView(row))) << row;
    false_positives += view.MayContain(key(16)) ? 1 : 0;
  }
  EXPECT_LT(false_positives, 3);
  EXPECT_THAT(ErrorOf(ErrorKind::kCorrupt, [&] { BloomFilterView(base64.substr(0, 400), true); }),
              HasSubstr("damaged"));
}

TEST(Properties, ParseJavasSyntax) {
  const Properties parsed = ParseProperties(
      "# c\r\n! c\n a = 1 \nb:x\\:y\nc two \\\n   lines\\\\\nd\\ "
      "e=\\u00e9\\uD83D\\uDE00\\t\nempty\n");
  EXPECT_EQ(parsed,
            (Properties{
                {"a", "1 "}, {"b", "x:y"}, {"c", "two lines\\"}, {"d e", "é😀\t"}, {"empty", ""}}));
}

TEST(Properties, AreWrittenInAscii) {
  const Properties properties = {{"a b", " x=é😀\n#\\ y"}};
  EXPECT_EQ(FormatProperties(properties), "a\\ b=\\ x\\=\\u00E9\\uD83D\\uDE00\\n\\#\\\\ y\n");
  EXPECT_EQ(ParseProperties(FormatProperties(properties)), properties);
}

TEST(LogFile, HasHudisFraming) {
  const BufferPtr block = EncodeLogBlock(
      {BlockType::kDelete, {{BlockHeader::kInstant, "12"}}, arrow::Buffer::FromString("abc")});
  EXPECT_EQ(block->ToString(),
            "#HUDI#\0\0\0\0\0\0\0\x2D"  // What follows, with the trailer.
            "\0\0\0\1\0\0\0\1"          // Version and type.
            "\0\0\0\1\0\0\0\0\0\0\0\2"
            "12"
            "\0\0\0\0\0\0\0\3"
            "abc"
            "\0\0\0\0"
            "\0\0\0\0\0\0\0\x33"s);
}

TEST(LogFile, ResumesAfterATornBlock) {
  const std::string block =
      EncodeLogBlock({BlockType::kAvro, {}, arrow::Buffer::FromString("content")})->ToString();
  const auto blocks = ParseLogFile(arrow::Buffer::FromString(block + block.substr(0, 20) + block));
  ASSERT_THAT(blocks, SizeIs(3));
  EXPECT_EQ(blocks[1].type, BlockType::kCorrupt);
  EXPECT_EQ(blocks[2].content->ToString(), "content");
  EXPECT_EQ(blocks[2].offset, std::ssize(block) + 20);
}

TEST(DeleteBlock, UsesTheBranchOfTheColumnsType) {
  const auto keys =
      std::static_pointer_cast<arrow::StringArray>(ArrayOf(arrow::utf8(), R"(["a", "b"])"));
  const auto values =
      std::static_pointer_cast<arrow::Int64Array>(ArrayOf(arrow::int64(), "[0, null]"));
  const std::string as_long = EncodeDeleteBlock(*keys, *values, /*as_long=*/true, "p")->ToString();
  EXPECT_EQ(as_long.substr(8), "\4\2\2a\2\2p\6\0\2\2b\2\2p\4\0\0"s);
  EXPECT_TRUE(DecodeDeleteBlock(as_long, {arrow::int64()})[1]->Equals(*values));

  const std::string as_int = EncodeDeleteBlock(*keys, *values, /*as_long=*/false, "p")->ToString();
  EXPECT_EQ(DecodeDeleteBlock(as_int, {arrow::int32()})[1]->null_count(), 2)
      << "int 0 is unconditional";
  EXPECT_THAT(ErrorOf(ErrorKind::kUnsupported, [] { DecodeDeleteBlock("\0\0\0\2"s, {}); }),
              HasSubstr("Kryo"));
}

TEST(AvroRows, HaveTheSpecifiedBytesAndSkipUnwantedFields) {
  const AvroType record = ParseAvroType(R"({"type": "record", "name": "r", "fields": [
    {"name": "n", "type": ["long", "null"]},
    {"name": "tags", "type": {"type": "map", "values": "boolean"}},
    {"name": "fare", "type": {"type": "fixed", "name": "f", "size": 2, "logicalType": "decimal", "precision": 4, "scale": 2}}]})");
  const BatchPtr rows = BatchOf(ToArrowSchema(record)->fields(),
                                R"([[0, [], "0.00"], [-65, [["k", true]], "-0.02"]])")
                            ->Slice(1);
  const std::string content = EncodeAvroBlock(record, *rows)->ToString();
  EXPECT_EQ(content.substr(12), "\0\x81\1\2\2k\1\0\xFF\xFE"s);
  EXPECT_TRUE(DecodeAvroBlock(content, record, *rows->schema()).at(0)->Equals(*rows));
  EXPECT_EQ(
      Format(DecodeAvroBlock(content, record, arrow::Schema({rows->schema()->field(2)})).at(0),
             OutputFormat::kCsv),
      "fare\n-0.02\n");
}

TEST(AvroSchema, IsBounded) {
  const std::string recursive =
      R"({"type": "record", "name": "r", "fields": [{"name": "next", "type": ["null", "r"]}]})";
  EXPECT_THAT(ErrorOf(ErrorKind::kUnsupported, [&] { ParseAvroType(recursive); }),
              HasSubstr("contains itself"));

  // Each level names the one below twice, which doubles the columns.
  std::string doubling = R"({"type": "record", "name": "t0", "fields": []})";
  for (int level = 1; level < 40; ++level) {
    doubling = std::format(
        R"({{"type": "record", "name": "t{}", "fields": [{{"name": "a", "type": {}}}, {{"name": "b", "type": "t{}"}}]}})",
        level, doubling, level - 1);
  }
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { ParseAvroType(doubling); }),
              HasSubstr("more than 50000 columns"));
}

}  // namespace
}  // namespace parka::test
