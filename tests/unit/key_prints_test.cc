#include "codec/key_prints.h"

#include <format>

#include <arrow/io/memory.h>
#include <gmock/gmock.h>

#include "base/fail.h"
#include "codec/parquet_reader.h"
#include "codec/parquet_writer.h"
#include "schema/column_builder.h"

namespace parka::test {
namespace {

std::vector<std::string> NumberedKeys(int first, int end) {
  std::vector<std::string> keys;
  for (int number = first; number < end; ++number) keys.push_back(std::format("k{}", number));
  return keys;
}

ArrayPtr ColumnOfKeys(std::span<const std::string> keys) {
  ColumnBuilder column(arrow::utf8());
  for (const std::string& key : keys) column.AppendBytes(key);
  return column.Finish();
}

std::unique_ptr<ColumnarFile> OpenPrinted(const std::string& bytes) {
  return OpenParquet(arrow::io::BufferReader::FromString(bytes));
}

// The prints of the first keys are taken from `earlier`.
std::string PrintedFile(std::span<const std::string> keys, const std::string& earlier = "") {
  KeyPrintsBuilder prints;
  EXPECT_TRUE(earlier.empty() || prints.Adopt(*OpenPrinted(earlier)));
  prints.Add(*ColumnOfKeys(keys.subspan(prints.rows())));
  const SchemaPtr schema = arrow::schema({arrow::field("key", arrow::utf8())});
  const auto out = Check(arrow::io::BufferOutputStream::Create());
  ParquetWriter writer(schema, out);
  writer.Write(arrow::RecordBatch::Make(schema, std::ssize(keys), {ColumnOfKeys(keys)}));
  const auto encoded = prints.Finish(writer.AddAside({})).value();
  writer.AddAside(std::string_view(*encoded.bytes));
  writer.Finish({{kKeyPrintsKey, encoded.description}});
  return Check(out->Finish())->ToString();
}

auto CandidatesIn(const std::string& file, std::span<const std::string> keys) {
  return FindCandidates(*OpenPrinted(file),
                        std::vector<std::string_view>(keys.begin(), keys.end()));
}

TEST(KeyPrints, PointToEveryRowOfTheKeysAndToFewOthers) {
  for (const int rows : {8192, 16'383, 16'384, 600'000}) {
    const std::vector<std::string> keys = NumberedKeys(0, rows);
    const std::string file = PrintedFile(keys);
    for (const int step : {1, 97, 4099}) {
      std::vector<std::string> sought;
      std::vector<KeyCandidate> expected;
      for (int row = 0; row < rows; row += step) {
        expected.push_back({row, static_cast<std::uint32_t>(sought.size())});
        sought.append_range(std::array{keys[row], keys[row] + "absent"});
      }
      const std::vector<KeyCandidate> found = CandidatesIn(file, sought).value();
      EXPECT_TRUE(std::ranges::includes(found, expected)) << rows << " " << step;
      EXPECT_LE(found.size(), (expected.size() * 101 / 100) + 2) << rows << " " << step;
    }
  }
}

TEST(KeyPrints, FindAKeyThatFillsManyBlocks) {
  std::vector<std::string> keys(9000, "same");
  keys[4000] = "other";
  const std::string file = PrintedFile(keys);
  EXPECT_EQ(CandidatesIn(file, {{"same"}})->size(), 8999);
  EXPECT_THAT(*CandidatesIn(file, {{"other"}}), testing::ElementsAre(KeyCandidate{4000, 0}));
  EXPECT_THAT(*CandidatesIn(file, {{"absent"}}), testing::IsEmpty());
}

TEST(KeyPrints, ThatAreAdoptedFindWhatNewOnesDo) {
  const std::vector<std::string> keys = NumberedKeys(0, 70'000);
  const std::string earlier = PrintedFile(std::span(keys).first(9000));
  EXPECT_TRUE(CandidatesIn(PrintedFile(keys, earlier), keys) ==
              CandidatesIn(PrintedFile(keys), keys));
  EXPECT_TRUE(PrintedFile(std::span(keys).first(9000), earlier) == earlier);
}

TEST(KeyPrints, AreNotUsedIfTheyAreDamaged) {
  const std::vector<std::string> keys = NumberedKeys(0, 9000);
  const std::string whole = PrintedFile(keys);
  const std::string description(OpenPrinted(whole)->FooterValue(kKeyPrintsKey).value());
  EXPECT_THAT(description, testing::EndsWith(":18:9000:3164000881"))
      << "stored files depend on the layout";
  for (const int from_directory : {-18 * 2048, -1, 0, (18 * 8) - 1}) {
    std::string file = whole;
    ++file[std::stol(description) + from_directory];
    EXPECT_FALSE(CandidatesIn(file, keys).has_value()) << from_directory;
    EXPECT_FALSE(KeyPrintsBuilder().Adopt(*OpenPrinted(file))) << from_directory;
  }
}

}  // namespace
}  // namespace parka::test
