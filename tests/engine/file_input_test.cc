#include <algorithm>
#include <filesystem>
#include <format>
#include <string>
#include <vector>

#include <arrow/adapters/orc/adapter.h>
#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <arrow/util/crc32.h>
#include <parquet/arrow/writer.h>

#include "base/fail.h"
#include "codec/bytes.h"
#include "support/process.h"
#include "support/table_test.h"
#include "write/intake.h"

namespace parka::test {
namespace {

using arrow::Compression;
using arrow::field;
using arrow::TimeUnit;

std::string Compress(std::string_view text, Compression::type type, bool is_bare = false) {
  arrow::util::GZipCodecOptions options;
  if (is_bare) options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  const auto codec = Check(arrow::util::Codec::Create(type, options));
  const auto* const plain = reinterpret_cast<const std::uint8_t*>(std::to_address(text.begin()));
  std::string packed(text.size() + 1000, '\0');
  auto* const out = reinterpret_cast<std::uint8_t*>(packed.data());
  if (type == Compression::BZ2) {
    const auto stream = Check(codec->MakeCompressor());
    Check(stream->Compress(std::ssize(text), plain, std::ssize(packed), out));
    return packed.substr(0, Check(stream->End(std::ssize(packed), out)).bytes_written);
  }
  return packed.substr(0, Check(codec->Compress(std::ssize(text), plain, std::ssize(packed), out)));
}

// A block for each record of two longs.
std::string Avro(std::string_view second_type, const std::string& codec,
                 const std::vector<std::pair<std::int64_t, std::int64_t>>& rows) {
  const std::string marker(16, 'm');
  ByteSink out;
  out.Append("Obj\x01");
  PutAvroLong(2, out);
  for (const std::string& text :
       {std::string("avro.codec"), codec, std::string("avro.schema"),
        std::format(
            R"({{"type": "record", "name": "r", "fields": [{{"name": "id", "type": "long"}},)"
            R"({{"name": "at", "type": {}}}]}})",
            second_type)}) {
    PutAvroBytes(text, out);
  }
  PutAvroLong(0, out);
  out.Append(marker);
  for (const auto& [id, at] : rows) {
    ByteSink record;
    PutAvroLong(id, record);
    PutAvroLong(at, record);
    const std::string_view plain = record.view();
    ByteSink block;
    block.Append(codec == "null"      ? std::string(plain)
                 : codec == "deflate" ? Compress(plain, Compression::GZIP, true)
                                      : Compress(plain, codec == "snappy"  ? Compression::SNAPPY
                                                        : codec == "bzip2" ? Compression::BZ2
                                                                           : Compression::ZSTD));
    if (codec == "snappy")
      PutInt32(arrow::internal::crc32(0, record.view().begin(), plain.size()), block);
    PutAvroLong(1, out);
    PutAvroBytes(block.view(), out);
    out.Append(marker);
  }
  return std::string(out.view());
}

std::string Parquet(const BatchPtr& rows, bool has_int96 = false, std::int64_t group_rows = 2) {
  const auto layout =
      parquet::WriterProperties::Builder().max_row_group_length(group_rows)->build();
  parquet::ArrowWriterProperties::Builder properties;
  if (has_int96) properties.enable_deprecated_int96_timestamps();
  const auto out = Check(arrow::io::BufferOutputStream::Create());
  Check(parquet::arrow::WriteTable(*Check(arrow::Table::FromRecordBatches({rows})),
                                   arrow::default_memory_pool(), out, group_rows, layout,
                                   properties.build()));
  return Check(out->Finish())->ToString();
}

std::string Orc(const BatchPtr& rows) {
  const auto out = Check(arrow::io::BufferOutputStream::Create());
  const auto writer = Check(arrow::adapters::orc::ORCFileWriter::Open(out.get()));
  Check(writer->Write(*rows));
  Check(writer->Close());
  return Check(out->Finish())->ToString();
}

class FileInput : public TableTest {
 protected:
  Lines Create(const Input& input) {
    std::filesystem::remove_all(path_);
    table_.Upsert(input, {.key = {"id"}}).value();
    return RowsOf(table_.Read());
  }

  std::string Refusal(std::string_view bytes) {
    return ErrorOf(ErrorKind::kBadInput, [&] { Create(Text(bytes)); });
  }
};

TEST_F(FileInput, IsTheSameInEveryFormatPackedOrPiped) {
  const BatchPtr rows =
      BatchOf({field("id", arrow::int64()), field("at", arrow::int64())}, "[[1, 5], [2, 6]]");
  std::vector<std::string> files = {"id,at\n1,5\n2,6\n",
                                    "{\n \"id\": 1,\n \"at\": 5\n}\n{\n \"id\": 2, \"at\": 6}",
                                    Parquet(rows), Orc(rows), Format(rows, OutputFormat::kArrow)};
  for (const char* codec : {"null", "deflate", "snappy", "zstandard", "bzip2"})
    files.push_back(Avro("\"long\"", codec, {{1, 5}, {2, 6}}));
  for (const std::string& bytes : files) {
    EXPECT_THAT(Create(Text(bytes)), ElementsAre("1,5", "2,6")) << bytes;
    EXPECT_THAT(Create(Text(Compress(bytes, Compression::ZSTD))), ElementsAre("1,5", "2,6"));
    std::filesystem::remove_all(path_);
    const std::string packed = Compress(bytes.substr(0, 9), Compression::GZIP) +
                               Compress(bytes.substr(9), Compression::GZIP);
    Parka({"upsert", path_, "-", "--key", "id"}, packed);
    EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,5", "2,6"));
    EXPECT_THAT(Refusal(packed.substr(0, packed.size() - 9)), HasSubstr("runcated"));
    if (&bytes == files.data()) continue;  // Nothing marks the end of CSV.
    EXPECT_THAT(Refusal(bytes.substr(0, bytes.size() - 3)), HasSubstr("input")) << bytes;
  }
}

TEST_F(FileInput, LosesNoNanosecond) {
  constexpr std::string_view kNanos = R"({"type": "long", "logicalType": "timestamp-nanos"})";
  EXPECT_THAT(Create(Text(Avro(kNanos, "null", {{1, 2000}}))),
              ElementsAre("1,1970-01-01T00:00:00.000002Z"));
  EXPECT_THAT(Refusal(Avro(kNanos, "null", {{1, 2000}, {2, 2001}})),
              HasSubstr("row 2: column 'at'"));

  EXPECT_THAT(Refusal(Orc(BatchOf(
                  {field("id", arrow::int32()), field("at", arrow::timestamp(TimeUnit::MICRO))},
                  R"([[1, "9999-12-31"]])"))),
              HasSubstr("column 'at'"));

  const auto int96 = [](const TypePtr& type, std::string_view rows) {
    return Parquet(BatchOf({field("id", arrow::int32()), field("at", type)}, rows), true);
  };
  EXPECT_THAT(
      Create(Text(int96(arrow::timestamp(TimeUnit::MICRO), R"([[1, "9999-12-31"], [2, null]])"))),
      ElementsAre("1,9999-12-31T00:00:00Z", "2,"));
  EXPECT_THAT(Refusal(int96(arrow::list(arrow::timestamp(TimeUnit::NANO)),
                            "[[1, [0]], [2, []], [3, [1000, null, 2000]], [4, [0, 1]]]")),
              HasSubstr("row 4: column 'at'"));
}

TEST_F(FileInput, TakesUnsignedAndHalfValuesThatFit) {
  const arrow::FieldVector columns = {field("id", arrow::uint64()),
                                      field("half", arrow::float16())};
  EXPECT_THAT(Create(Text(Parquet(BatchOf(columns, "[[9223372036854775807, 1.5]]")))),
              ElementsAre("9223372036854775807,1.5"));
  EXPECT_THAT(Refusal(Parquet(BatchOf(columns, "[[1, 1], [9223372036854775808, 1]]"))),
              HasSubstr("row 2: column 'id'"));
  EXPECT_THAT(Refusal(Avro(R"(["long", "string"])", "null", {})),
              HasSubstr("column 'at' is a union"));
}

TEST_F(FileInput, TakesColumnsFromFoldersAndGlobs) {
  folder_.Write("in/city=a%2Fb/n=1/x.csv", "id\n1\n");
  folder_.Write("in/city=007/n=__HIVE_DEFAULT_PARTITION__/x.jsonl",
                "{\"id\": 2}\n{\"id\": 3, \"n\": 9}\n");
  folder_.Write("in/city=7/n=2/x.parquet",
                Parquet(BatchOf({field("id", arrow::int64()), field("CITY", arrow::utf8())},
                                R"([[4, "own"]])")));
  const Input input = Input::FromFiles({folder_ / "in"});
  EXPECT_THAT(input.FolderColumns(), ElementsAre("city", "n"));
  Create(input);
  const ReadOptions read{.select = {.columns = {"id", "city", "n"}}};
  EXPECT_THAT(RowsOf(table_.Read(read)), ElementsAre("1,a/b,1", "2,007,", "3,007,9", "4,own,2"));
  EXPECT_THAT(Create(Input::FromFiles({folder_ / "in/city=a%2Fb/*/*.csv"})), ElementsAre("1,1"));
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { Input::FromFiles({folder_ / "in/*.orc"}); }),
              HasSubstr("no file matches"));
}

TEST_F(FileInput, NeedsFewDescriptorsForManyFiles) {
  for (int id = 0; id < 300; ++id)
    folder_.Write(std::format("in/{}.csv.gz", id),
                  Compress(std::format("id\n{}\n", id), Compression::GZIP));
  const auto open_files = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
  };
  const auto before = open_files();
  const Input input = Input::FromFiles({folder_ / "in/*.gz"});
  EXPECT_EQ(open_files(), before + 1);
  EXPECT_THAT(Create(input), SizeIs(300));
}

TEST_F(FileInput, StopsUnpackingAtTheRowLimit) {
  std::string bomb = Compress("id\n", Compression::ZSTD);
  const std::string frame = Compress(std::string(32 << 20, 'x'), Compression::ZSTD);
  for (int i = 0; i < 3; ++i) bomb += frame;
  // To unpack it all would be to find the damage.
  EXPECT_THAT(Refusal(bomb + "damage"), HasSubstr("longer than 64 MiB"));
}

TEST_F(FileInput, HoldsLittleOfAHugeRowGroup) {
  constexpr std::int64_t kRows = 8'000'000;
  const SchemaPtr columns = arrow::schema({field("id", arrow::int64())});
  const Input input = [&] {
    ColumnBuilder rows = RowBuilder(*columns);
    for (std::int64_t id = 0; id < kRows; ++id) {
      rows.children()[0].AppendValue(id);
      rows.CloseStruct();
    }
    return Text(Parquet(FinishRows(rows), false, kRows));
  }();
  const std::int64_t before = arrow::default_memory_pool()->bytes_allocated();
  std::int64_t most = 0;
  std::int64_t next = 0;
  const auto prepare = [&](const arrow::RecordBatch& batch) -> std::function<void()> {
    return [&, ids = batch.column(0)] {
      EXPECT_EQ(ColumnView(*ids).Integer(0), next);
      next += ids->length();
      most = std::max(most, arrow::default_memory_pool()->bytes_allocated() - before);
    };
  };
  ReadSources({}, input.sources(),
              {.request = {columns}, .prepare = prepare, .bytes_ahead = 64 << 20});
  EXPECT_EQ(next, kRows);
  EXPECT_LT(most, 16 << 20);
}

TEST_F(FileInput, HoldsLittleOfALongStream) {
  const std::string note(1 << 20, 'x');
  const arrow::FieldVector columns = {field("id", arrow::int32()), field("note", arrow::utf8())};
  const auto reader = ToReader(arrow::schema(columns), [&, id = 0]() mutable {
    return ++id > 50 ? nullptr : BatchOf(columns, std::format(R"([[{}, "{}"]])", id, note));
  });
  const std::int64_t before = arrow::default_memory_pool()->bytes_allocated();
  const Input input = Input::FromReader(*reader);
  EXPECT_LT(arrow::default_memory_pool()->bytes_allocated() - before, 1 << 20);
  const Lines rows = Create(input);
  ASSERT_THAT(rows, SizeIs(50));
  EXPECT_TRUE(rows.back() == "9," + note);
}

}  // namespace
}  // namespace parka::test
