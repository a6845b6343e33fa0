#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "codec/parquet_reader.h"
#include "schema/column_builder.h"
#include "schema/column_view.h"
#include "support/process.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

class Writes : public EachTypeTest {
 protected:
  void SetUp() override {
    table_.Upsert(Trips("1,5,oslo,a\n2,5,lima,b\n"), Definition(GetParam())).value();
  }

  Input Typed(const arrow::FieldVector& more, std::string_view rows) {
    arrow::FieldVector columns = {arrow::field("id", arrow::int64()),
                                  arrow::field("ts", arrow::int64()),
                                  arrow::field("city", arrow::utf8())};
    columns.append_range(more);
    return Input::FromBatch(BatchOf(columns, rows));
  }

  Lines Column(const std::string& name) {
    return RowsOf(table_.Read({.select = {.columns = {"id", name}}}));
  }
};

// Joins the notes, and keeps the older ordering value.
BatchPtr JoinNotes(const BatchPtr& older, const BatchPtr& newer) {
  const std::vector<ColumnView> before = ViewColumns(*older);
  const std::vector<ColumnView> after = ViewColumns(*newer);
  ColumnBuilder notes(arrow::utf8());
  for (std::int64_t row = 0; row < older->num_rows(); ++row)
    notes.AppendBytes(std::format("{}{}", before[3].Bytes(row), after[3].Bytes(row)));
  return *older->SetColumn(3, older->schema()->field(3), notes.Finish());
}

TEST_P(Writes, MergeByAFunction) {
  const RowCounts rows =
      table_
          .Upsert(Trips("1,1,oslo,x\n3,2,oslo,p\n1,9,oslo,y\n3,1,oslo,q\n1,0,oslo,z\n"),
                  {.merge = JoinNotes})
          .value()
          .rows;
  EXPECT_EQ(std::pair(rows.inserted, rows.updated), std::pair(1L, 1L));
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,5,oslo,axyz", "2,5,lima,b", "3,2,oslo,pq"));

  // Its result stands even with a lower ordering value.
  table_
      .Upsert(Trips("2,1,lima,new\n"),
              {.merge = [](const BatchPtr& /*older*/, const BatchPtr& newer) { return newer; }})
      .value();
  EXPECT_THAT(RowsOf(table_.Read()), testing::Contains("2,1,lima,new"));
}

TEST_P(Writes, RefuseAMergeFunctionThatChangesKeys) {
  const auto rekey = [](const BatchPtr& older, const BatchPtr& /*newer*/) {
    return *older->SetColumn(0, older->schema()->field(0), older->column(1));
  };
  const auto before = Contents(path_);
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput,
                      [&] { table_.Upsert(Trips("1,6,oslo,x\n"), {.merge = rekey}).value(); }),
              HasSubstr("key has changed"));
  EXPECT_EQ(Contents(path_), before);
}

TEST_P(Writes, WidenDeclaredTypes) {
  table_
      .Upsert(Typed(
          {arrow::field("price", arrow::decimal128(10, 2)), arrow::field("x", arrow::float32())},
          R"([[1, 6, "oslo", "12.34", 0.1]])"))
      .value();
  table_
      .Upsert(Typed(
          {arrow::field("price", arrow::decimal128(20, 4)), arrow::field("x", arrow::float64())},
          R"([[2, 6, "lima", "56.7891", 0.25]])"))
      .value();
  EXPECT_THAT(Column("price"), ElementsAre("1,12.3400", "2,56.7891"));
  EXPECT_THAT(Column("x"), ElementsAre("1,0.1", "2,0.25"));
  EXPECT_THAT(
      ErrorOf(ErrorKind::kBadInput,
              [&] {
                table_.Upsert(Typed({arrow::field("x", arrow::utf8())}, R"([[1, 7, "oslo", "a"]])"))
                    .value();
              }),
      HasSubstr("column 'x': found type string where the table has double"));
}

TEST_P(Writes, KeepMillisecondOrderingValues) {
  const Table table(folder_ / "millis");
  const TypePtr millis = arrow::timestamp(arrow::TimeUnit::MILLI, "UTC");
  for (const char* row : {R"([[1, 1700000000000, "base"]])", R"([[1, 1700000001000, "log"]])"}) {
    table
        .Upsert(Input::FromBatch(
                    BatchOf({arrow::field("id", arrow::int64()), arrow::field("at", millis),
                             arrow::field("note", arrow::utf8())},
                            row)),
                {{"id"}, {"at"}, {}, GetParam()})
        .value();
  }
  EXPECT_THAT(RowsOf(table.Read()), ElementsAre("1,2023-11-14T22:13:21Z,log"));
  table.Compact();
  const auto file =
      OpenParquet(LocalStore()->Open(folder_ / ("millis/" + *table.Files().at(0).base_file)));
  EXPECT_TRUE(file->schema()->GetFieldByName("at")->type()->Equals(millis));
  EXPECT_THAT(RowsOf(table.Read()), ElementsAre("1,2023-11-14T22:13:21Z,log"));
}

TEST_P(Writes, LearnHowAOneFieldComplexKeyIsSpelt) {
  for (const auto& [is_bare, spelling] : {std::pair("true", "7"), {"false", "id:7"}}) {
    const std::string path = folder_ / is_bare;
    Table(path)
        .Upsert(Trips("7,1,oslo,a\n"), {{"id"},
                                        {"ts"},
                                        {"city", "note"},
                                        GetParam(),
                                        6,
                                        {},
                                        {{"hoodie.write.complex.keygen.new.encoding", is_bare}}})
        .value();
    std::string properties;  // As Java leaves them, with no word of the spelling.
    for (const std::string& line : Split(ReadText(path + "/.hoodie/hoodie.properties"), '\n'))
      properties += line.contains("complex.keygen") ? "" : line + "\n";
    WriteText(path + "/.hoodie/hoodie.properties", properties);

    EXPECT_EQ(Table(path).Upsert(Trips("7,2,oslo,a\n")).value().rows.updated, 1);
    EXPECT_THAT(RowsOf(Table(path).Read({.select = {.columns = {"_hoodie_record_key", "ts"}}})),
                ElementsAre(std::string(spelling) + ",2"));
    Table(path).Delete(Text("id\n7\n")).value();
    EXPECT_THAT(RowsOf(Table(path).Read()), IsEmpty());
  }
}

TEST_P(Writes, AreVetoedByValidators) {
  const auto upsert = [&](const char* kind, const char* queries, const char* rows) {
    return ErrorOf(ErrorKind::kBadInput, [&] {
      table_
          .Upsert(Trips(rows),
                  {.hudi = {{std::format("hoodie.precommit.validators.{}.sql.queries", kind),
                             queries}}})
          .value();
    });
  };
  const char* const no_nulls =
      "select count(*) from <TABLE_NAME> where note is null#0; select min(id) from <TABLE_NAME>#1";
  EXPECT_THAT(upsert("single.value", no_nulls, "1,6,oslo,\n"), HasSubstr("gives '1', not '0'"));
  EXPECT_THAT(
      upsert("equality", "select city, count(*) from <TABLE_NAME> group by 1", "3,6,oslo,c\n"),
      HasSubstr("gave 'oslo, 1' before the write, and gives 'oslo, 2'"));
  EXPECT_THAT(upsert("inequality", "select max(ts) from <TABLE_NAME>", "1,5,oslo,c\n"),
              HasSubstr("vetoed"));
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,5,oslo,a", "2,5,lima,b"));
  EXPECT_THAT(FindFiles(path_ + "/oslo"), SizeIs(2));

  EXPECT_EQ(upsert("single.value", no_nulls, "1,6,oslo,fine\n"), "nothing was thrown");
  EXPECT_THAT(Column("note"), ElementsAre("1,fine", "2,b"));
}

// Answers one request on the loopback address with an error, and gives back what it was sent.
std::pair<int, std::future<std::string>> ServeOnce() {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  const timeval patience{.tv_sec = 60};
  setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (bind(listener, generic, size) != 0 || listen(listener, 1) != 0 ||
      getsockname(listener, generic, &size) != 0)
    throw std::runtime_error("cannot listen");
  return {
      ntohs(address.sin_port), std::async(std::launch::async, [listener] {
        const int connection = accept(listener, nullptr, nullptr);
        std::string request;
        for (char byte = 0; !request.ends_with("\"table\"}") && read(connection, &byte, 1) == 1;)
          request += byte;
        const std::string_view reply = "HTTP/1.1 500 No\r\nContent-Length: 0\r\n\r\n";
        EXPECT_EQ(write(connection, std::to_address(reply.begin()), reply.size()), reply.size());
        close(connection);
        close(listener);
        return request;
      })};
}

TEST_P(Writes, CallBackAfterTheCommitAndKeepSecrets) {
  auto [port, request] = ServeOnce();
  const std::string prefix = "hoodie.write.commit.callback.";
  const Finished run =
      RunParka({"upsert", path_, folder_.Write("rows.csv", "id,ts,city,note\n1,6,oslo,new\n"),
                "--json", "-c", prefix + "on=true", "-c",
                std::format("{}http.url=http://127.0.0.1:{}/hook?token=hunter2", prefix, port),
                "-c", prefix + "http.api.key=hunter2"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, AllOf(HasSubstr("status 500"), Not(HasSubstr("hunter2"))));
  const std::string sent = request.get();
  EXPECT_THAT(sent, HasSubstr("HUDI-CALLBACK-KEY: hunter2"));
  const auto message = nlohmann::json::parse(sent.substr(sent.find("\r\n\r\n")));
  EXPECT_EQ(message["commitTime"], nlohmann::json::parse(run.out)["instant"]);
  EXPECT_EQ(message["hoodieWriteStat"][0]["numUpdateWrites"], 1);
  for (const auto& [file, content] : Contents(path_))
    EXPECT_THAT(content, Not(HasSubstr("hunter2"))) << file;

  Lines seen;
  const auto look_and_fail = [&](const WriteResult& /*result*/) {
    seen = Column("note");
    throw std::runtime_error("ignored");
  };
  EXPECT_TRUE(table_.Upsert(Trips("1,7,oslo,seen\n"), {.on_commit = look_and_fail}).has_value());
  EXPECT_THAT(seen, ElementsAre("1,seen", "2,b"));
}

TEST_P(Writes, SetBadRowsAside) {
  const std::string rejects = folder_ / "rejects.jsonl";
  const std::string input = folder_.Write(
      "rows.csv", "id,ts,city,note,tip\n1,soon,oslo,x,1\n,6,oslo,y,1\n3,6,oslo,good,2\n4,6\n");
  EXPECT_THAT(Parka({"upsert", path_, input, "--rejects", rejects}),
              HasSubstr("1 inserted, 0 updated, 0 deleted, 3 rejected"));
  EXPECT_THAT(
      SortedLines(ReadText(rejects)),
      ElementsAre(AllOf(HasSubstr("line 2"), HasSubstr("'soon'"), HasSubstr("1,soon,oslo,x,1")),
                  HasSubstr("the key is missing"), HasSubstr("found 2 values")));
  EXPECT_THAT(Column("tip"), ElementsAre("1,", "2,", "3,2"));
  EXPECT_THAT(RunParka({"upsert", path_, input, "--rejects", input}).err,
              HasSubstr("would overwrite the input"));
}

TEST_P(Writes, ChangeNothingInADryRun) {
  const auto before = Contents(path_);
  EXPECT_THAT(Parka({"delete", path_, "--where", "id > 0", "--dry-run"}),
              HasSubstr("2 deleted (a dry run"));
  EXPECT_EQ(table_.OverwriteAll(Trips("3,1,pune,c\n"), {.dry_run = true}).value().rows.deleted, 2);
  EXPECT_EQ(Contents(path_), before);
}

TEST_P(Writes, ImportAHivePartitionedFolder) {
  for (const auto& [folder, row] : {std::pair("year=2024/city=a%2Fb", "1,x"),
                                    {"year=2025/city=__HIVE_DEFAULT_PARTITION__", "2,y"}}) {
    Parka({"sql", std::format("SELECT {} AS id, '{}' AS note", row[0], row[2]), "-o",
           folder_.Write(std::format("lake/{}/part-0.parquet", folder), "")});
  }
  const std::string path = folder_ / "imported";
  Parka({"import", path, folder_ / "lake", "--key", "ID", "--type",
         GetParam() == TableType::kMergeOnRead ? "mor" : "cow"});
  EXPECT_THAT(RowsOf(Table(path).Read()), ElementsAre("1,x,2024,a/b", "2,y,2025,"));
  EXPECT_EQ(Table(path).Files().at(0).partition, "year=2024/city=a%2Fb");
  EXPECT_THAT(RunParka({"import", path, folder_ / "lake"}).err, HasSubstr("is a table already"));
}

PARKA_FOR_EACH_TABLE_TYPE(Writes);

}  // namespace
}  // namespace parka::test
