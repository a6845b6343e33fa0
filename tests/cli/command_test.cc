#include <regex>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/process.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

using Json = nlohmann::json;

class Commands : public TableTest {
 protected:
  void SetUp() override {
    first_ = Json::parse(
        Parka({"upsert", path_, SourceFolder() / "examples/trips.csv", "--key", "id", "--order-by",
               "ts", "--partition-by", "city", "--type", "mor", "--json"}));
    second_ = Json::parse(Parka({"upsert", path_, "-", "--json"},
                                ReadText(SourceFolder() / "examples/corrections.jsonl")));
  }

  void ExpectBadUsage(const std::vector<std::string>& arguments, const std::string& message) const {
    const auto before = Contents(path_);
    const Finished result = RunParka(arguments);
    EXPECT_EQ(result.status, 2) << result.err;
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_EQ(result.out, "");
    EXPECT_EQ(Contents(path_), before);
  }

  Json first_;
  Json second_;
};

TEST_F(Commands, WritesReportTheirCountsAndTimes) {
  for (const char* count : {"inserted", "updated", "deleted", "skipped"})
    EXPECT_EQ(second_[count], 1) << count;
  EXPECT_EQ(Parka({"changes", path_, "--since", first_["completed"], "--columns", "id,fare"}),
            "{\"id\":\"t-001\",\"fare\":21.5}\n{\"id\":\"t-006\",\"fare\":5.4}\n");
  EXPECT_THAT(Parka({"read", path_, "--as-of", first_["instant"], "--format", "csv"}),
              HasSubstr("t-004,1,pune"));
  EXPECT_THAT(Parka({"delete", path_, "-"}, "id\nt-001\n"),
              testing::StartsWith("0 inserted, 0 updated, 1 deleted"));
}

TEST_F(Commands, EveryFormatLoadsBackTheSame) {
  const Lines rows = SortedLines(Parka({"read", path_}));
  ASSERT_THAT(rows, SizeIs(5));
  for (const std::string format : {"csv", "jsonl", "parquet", "arrow"}) {
    const std::string file = folder_ / ("rows." + format);
    Parka({"read", path_, "--meta", "-o", file});
    Parka({"insert", folder_ / ("from_file_" + format), file, "--key", "id"});
    Parka({"insert", folder_ / ("from_pipe_" + format), "-", "--key", "id"},
          Parka({"read", path_, "--format", format}));
    EXPECT_EQ(SortedLines(Parka({"read", folder_ / ("from_file_" + format)})), rows) << format;
    EXPECT_EQ(SortedLines(Parka({"read", folder_ / ("from_pipe_" + format)})), rows) << format;
  }
}

TEST_F(Commands, TimelineAndInfoComeInEveryFormat) {
  const Json timeline = Json::parse(Parka({"timeline", path_, "--json"}));
  ASSERT_THAT(timeline, SizeIs(2));
  EXPECT_EQ(timeline[1]["completed"], second_["completed"]);
  EXPECT_EQ(timeline[1]["action"], "deltacommit");

  const Json info = Json::parse(Parka({"info", path_, "--json"}));
  EXPECT_EQ(info["key"], Json::array({"id"}));
  EXPECT_EQ(info["partitions"], 3);
  EXPECT_EQ(info["columns"][1], Json({{"name", "ts"}, {"type", "long"}, {"nullable", true}}));
  for (const char* format : {"table", "csv", "jsonl", "parquet", "arrow"}) {
    EXPECT_THAT(Parka({"timeline", path_, "--format", format}),
                HasSubstr(first_["instant"].get<std::string>()))
        << format;
    EXPECT_THAT(Parka({"info", path_, "--format", format}), HasSubstr("MERGE_ON_READ")) << format;
  }
}

TEST_F(Commands, SqlPipesIntoAnUpsert) {
  const std::string totals =
      "SELECT city, count(*) AS trips, sum(ts) AS total FROM hudi('" + path_ + "') GROUP BY 1";
  Parka({"upsert", folder_ / "totals", "-", "--key", "city"}, Parka({"sql", totals}));
  EXPECT_EQ(Parka({"read", folder_ / "totals", "--where", "city = 'oslo'"}),
            "{\"city\":\"oslo\",\"trips\":2,\"total\":4}\n");
  EXPECT_EQ(Parka({"sql", "--format", "csv"},
                  "CREATE TABLE t AS " + totals + ";\nSELECT sum(trips) n FROM t"),
            "n\n5\n");
  ExpectBadUsage({"sql", "SELECT nothing"}, "nothing");
}

TEST_F(Commands, TheShellKeepsItsHistory) {
  const auto type = [&](const std::string& keys) {
    return Process({"env", "HOME=" + folder_ / "", "TERM=xterm", "script", "-qec",
                    ParkaCommand({})[0] + " sql", "/dev/null"},
                   keys)
        .Wait()
        .out;
  };
  EXPECT_THAT(type("SELECT 6 *\n7;\nSELECT oops;\nSELECT 'my secret';\nquit\n"),
              AllOf(HasSubstr("42"), HasSubstr("Binder Error")));
  EXPECT_THAT(ReadText(folder_ / ".parka_history"),
              AllOf(HasSubstr("oops"), Not(HasSubstr("secret"))));
}

TEST_F(Commands, FilesAndExplainShowTheLayout) {
  const Json files = Json::parse(Parka({"files", path_, "--json"}));
  ASSERT_THAT(files, SizeIs(3));
  EXPECT_EQ(files[1]["partition"], "oslo");
  EXPECT_THAT(files[1]["log_files"], SizeIs(1));
  EXPECT_EQ(Json::parse(Parka(
                {"read", path_, "--where", "city = 'oslo'", "--explain", "--json"}))["partitions"],
            Json({{"read", 1}, {"skipped", 2}}));
  EXPECT_THAT(Parka({"read", path_, "--where", "city = 'oslo'", "--explain", "-c",
                     "hoodie.enable.data.skipping=false"}),
              testing::ContainsRegex("partitions +3 +0"));
}

TEST_F(Commands, HudisOptionsDefineATableToo) {
  const std::string properties = folder_.Write("job.properties",
                                               "hoodie.datasource.write.recordkey.field=id\n"
                                               "hoodie.datasource.write.partitionpath.field=city\n"
                                               "hoodie.upsert.shuffle.parallelism=200\n");
  const Finished result = RunParka(
      {"upsert", "-c", "hoodie.datasource.write.hive_style_partitioning=true", folder_ / "hive",
       SourceFolder() / "examples/trips.csv", "--props", properties, "--threads", "1"});
  EXPECT_EQ(result.err,
            "parka: ignoring hoodie.upsert.shuffle.parallelism, which only tunes a JVM\n");
  EXPECT_THAT(FindFiles(folder_ / "hive/city=oslo", ".parquet"), SizeIs(1));
}

TEST_F(Commands, BadUsageAndInputExitWithTwo) {
  ExpectBadUsage({"upsret", path_}, "Did you mean 'upsert'?");
  ExpectBadUsage({"read", path_, "--colums", "id"}, "Did you mean '--columns'?");
  ExpectBadUsage({"read", path_, "-c", "hoodie.table.nmae=x"}, "Did you mean 'hoodie.table.name'?");
  ExpectBadUsage({"read", path_, "--as-of", "soon"}, "'soon' is not a time");
  ExpectBadUsage({"read", path_, "--format", "xml"}, "--format");
  ExpectBadUsage({"changes", path_}, "--since is required");
  ExpectBadUsage({"read", folder_ / "nothing"}, "nothing is not a Hudi table");
  ExpectBadUsage({"upsert", path_, folder_ / "missing.csv"}, "missing.csv: No such file");
  ExpectBadUsage({"upsert", path_, folder_.Write("bad.csv", "id,ts,city\nx,,oslo\n")},
                 "bad.csv, row 1 (line 2): column 'ts'");
  for (const std::string format : {"parquet", "arrow"}) {
    const std::string whole = Parka({"read", path_, "--format", format});
    ExpectBadUsage(
        {"upsert", path_, folder_.Write("cut." + format, whole.substr(0, whole.size() - 8))},
        "cut." + format + ": the ");
  }
}

TEST_F(Commands, AFailedReadKeepsTheOldOutputFile) {
  WriteText(FindFiles(path_ + "/oslo", ".parquet").back(), "damaged");
  const std::string file = folder_.Write("out/rows.csv", "precious");
  EXPECT_EQ(RunParka({"read", path_, "-o", file}).status, 1);
  EXPECT_THAT(Contents(folder_ / "out"), ElementsAre(testing::Pair(file, "precious")));
}

TEST(Example, RunsAgainstThePublicApi) {
  const TempFolder folder;
  EXPECT_EQ(Process({BinaryFolder() / "parka_example", folder / "trips"}).Wait().out,
            "now\nid,ts,fare\na,2,21.5\nc,5,31.0\n"
            "after the first write\nid,fare\na,18.5\nb,7.25\nc,31.0\n"
            "changed since\nid,ts,fare\na,2,21.5\n"
            "3 commits in 1 file group\n");
}

// A console block shows commands after "$ ", each followed by its output.
TEST(Docs, ShowWhatTheCommandsPrint) {
  const TempFolder folder;
  std::filesystem::create_directory_symlink(SourceFolder() / "examples", folder / "examples");
  std::filesystem::permissions(
      folder.Write("dev", "#!/bin/sh\nshift\nexec " + ParkaCommand({})[0] + " \"$@\"\n"),
      std::filesystem::perms::owner_all);
  std::string script = "set -e; cd " + folder / "" + "\n";
  std::string expected;
  std::string block;
  for (const std::string& line : Split(ReadText(SourceFolder() / "README.md"), '\n')) {
    if (line.starts_with("```")) {
      block = line.substr(3);
    } else if (block == "sh" && line.starts_with("./dev run")) {
      script += line + " >/dev/null\n";
    } else if (block == "console") {
      (line.starts_with("$ ") ? script : expected) +=
          line.substr(line.starts_with("$ ") ? 2 : 0) + "\n";
    }
  }
  const Finished result = Process({"sh", "-c", script}).Wait();
  const auto without_times = [](const std::string& text) {
    return std::regex_replace(text, std::regex("[0-9]{17}"), "TIME");
  };
  EXPECT_EQ(without_times(result.out), without_times(expected)) << result.err;
  EXPECT_THAT(expected, Not(IsEmpty()));
}

}  // namespace
}  // namespace parka::test
