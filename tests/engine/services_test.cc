#include "support/fakes.h"
#include "support/process.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

using testing::Le;
using TableKind = std::tuple<TableType, int>;

class Services : public TableTest, public testing::WithParamInterface<TableKind> {
 protected:
  WriteResult Upsert(const std::string& rows, const HudiOptions& options = {},
                     const Table* table = nullptr) {
    return (table != nullptr ? *table : table_)
        .Upsert(Trips(rows), {{"id"},
                              {"ts"},
                              {"city"},
                              std::get<0>(GetParam()),
                              std::get<1>(GetParam()),
                              {},
                              options})
        .value();
  }

  std::vector<WriteResult> UpdateKeyOne(int times, const HudiOptions& options = {},
                                        const Table* table = nullptr) {
    std::vector<WriteResult> writes;
    for (int i = 0; i < times; ++i)
      writes.push_back(Upsert(std::format("1,{0},oslo,v{0}\n", ++version_), options, table));
    return writes;
  }

  std::int64_t Count(const std::string& operation) const {
    return std::ranges::count(table_.History(), operation, &TimelineEntry::operation);
  }
  Table Later(std::chrono::milliseconds time) const {
    return Table(path_,
                 {.clock = std::make_shared<ManualClock>(SystemClock()->NowMs() + time.count())});
  }

  const HudiOptions kNoTopUp = {{"hoodie.parquet.small.file.limit", "0"}};
  const HudiOptions kShortTimeline = {{"hoodie.keep.min.commits", "3"},
                                      {"hoodie.keep.max.commits", "4"},
                                      {"hoodie.cleaner.commits.retained", "2"},
                                      {"hoodie.clean.automatic", "false"},
                                      {"hoodie.parquet.small.file.limit", "0"}};
  int version_ = 0;
};

TEST_P(Services, DeleteTheLogOfAFencedWriteInAPartitionWithTwoDots) {
  UpdateKeyOne(1);
  // Only its token, which ends like the instant, tells whose log it is.
  const std::string log = "/a..b/.group_20200101000000000.log.1_0-123456789-0";
  WriteText(path_ + log, "");
  WriteText(path_ + "/.hoodie/.temp/29990101123456789" + log + ".marker.APPEND", "");
  UpdateKeyOne(1);
  EXPECT_FALSE(std::filesystem::exists(path_ + log));
}

TEST_P(Services, ArchiveAnOverwriteOnlyWithTheCompactionBesideIt) {
  const HudiOptions short_history = {{"hoodie.keep.min.commits", "2"},
                                     {"hoodie.keep.max.commits", "3"},
                                     {"hoodie.clean.commits.retained", "1"}};
  // The archiver takes two at a time, so one of these has it stop between the two.
  for (const int updates : {2, 3}) {
    std::filesystem::remove_all(path_);
    UpdateKeyOne(updates);
    bool has_compacted = false;
    const Table overwriter(path_,
                           HookedRuntime([&](std::string_view /*when*/, const std::string& path) {
                             if (path.ends_with(".parquet") && !std::exchange(has_compacted, true))
                               table_.Compact();
                           }));
    overwriter.Overwrite(Trips("2,1,oslo,new\n")).value();
    for (int i = 0; i < 6; ++i) {
      Upsert("3,1,lima,other\n", short_history);
      ASSERT_THAT(RowsOf(table_.Read()), ElementsAre("2,1,oslo,new", "3,1,lima,other"));
    }
  }
}

TEST_P(Services, KeepLogsAndTheTimelineBoundedAndAnHourReadable) {
  const std::vector<WriteResult> writes = UpdateKeyOne(70);
  EXPECT_THAT(table_.Info().commits, Le(31));
  EXPECT_THAT(table_.Info().log_files, Le(16));
  EXPECT_THAT(RowsOf(table_.Read({.as_of = writes[1].instant})), ElementsAre("1,2,oslo,v2"));
  EXPECT_THAT(RowsOf(table_.Changes({.since = writes[0].completed, .cdc = true})), SizeIs(69));

  const Table later = Later(std::chrono::minutes(61));
  UpdateKeyOne(1, {}, &later);
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { table_.Read({.as_of = writes[1].instant}); }),
              HasSubstr("oldest readable commit"));
  EXPECT_THAT(RowsOf(table_.Read({.as_of = writes[62].instant})), ElementsAre("1,63,oslo,v63"));
  EXPECT_THAT(FindFiles(path_ + "/oslo"), SizeIs(Le(28)));
}

TEST_P(Services, GiveWholeAnswersOrNameTheOldestCommit) {
  const auto writes = UpdateKeyOne(6, {{"hoodie.cleaner.commits.retained", "2"},
                                       {"hoodie.compact.inline.max.delta.commits", "1"}});
  EXPECT_THAT(RowsOf(table_.Changes({})), ElementsAre("1,6,oslo,v6"));
  EXPECT_THAT(
      ErrorOf(
          ErrorKind::kBadInput,
          [&] { table_.Changes({.since = writes[0].completed, .until = writes[2].completed}); }),
      HasSubstr("oldest readable commit"));
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { table_.Read({.as_of = writes[1].instant}); }),
              HasSubstr("oldest readable commit"));
  EXPECT_THAT(RowsOf(table_.Read({.as_of = writes[5].instant})), ElementsAre("1,6,oslo,v6"));
}

TEST_P(Services, RefuseToReadAReplacedGroupFromWhatCleaningHasLeftOfIt) {
  const auto expect_refusal = [&](const std::string& time) {
    EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { table_.Read({.as_of = time}); }),
                HasSubstr("oldest readable commit"));
  };
  const ServiceOptions thorough{{{"hoodie.clean.fileversions.retained", "1"}}};
  const HudiOptions compacting = {{"hoodie.compact.inline.max.delta.commits", "1"}};

  const std::string saved = UpdateKeyOne(1)[0].instant;
  table_.Savepoint(saved);
  UpdateKeyOne(1, compacting);
  const std::string later = Upsert("3,1,lima,other\n").instant;
  table_.Overwrite(Trips("2,1,oslo,new\n")).value();
  table_.Clean(thorough);
  expect_refusal(later);
  EXPECT_THAT(RowsOf(table_.Read({.as_of = saved})), ElementsAre("1,1,oslo,v1"));

  std::filesystem::remove_all(path_);
  const std::string first = UpdateKeyOne(1)[0].instant;
  std::string unfinished = FindFiles(path_ + "/oslo").back();
  unfinished.replace(unfinished.find(first), first.size(), "29990101000000000");
  table_.Overwrite(Trips("2,1,oslo,new\n")).value();
  table_.Clean(thorough);
  WriteText(path_ + "/oslo/" + std::filesystem::path(unfinished).filename().string(), "");
  expect_refusal(first);
}

TEST_P(Services, CleanByEachPolicyAndSpareASavepoint) {
  const HudiOptions compacting = {{"hoodie.compact.inline.max.delta.commits", "1"}};
  const std::string saved = UpdateKeyOne(2, compacting)[0].instant;
  table_.Savepoint(saved);
  UpdateKeyOne(3, compacting);
  const auto base_files = [&] { return FindFiles(path_ + "/oslo", ".parquet").size(); };
  EXPECT_THAT(table_.Clean(), IsEmpty());
  EXPECT_THAT(Later(std::chrono::hours(1)).Clean({{{"hoodie.cleaner.hours.retained", "2"}}}),
              IsEmpty());
  const ServiceResults dry = table_.Clean({{{"hoodie.cleaner.fileversions.retained", "3"}}, true});
  EXPECT_EQ(base_files(), 5);
  EXPECT_EQ(table_.Clean({{{"hoodie.cleaner.fileversions.retained", "3"}}}).at(0).files_deleted,
            dry.at(0).files_deleted);
  EXPECT_EQ(base_files(), 4);
  Later(std::chrono::hours(3))
      .Clean({{{"hoodie.cleaner.policy", "KEEP_LATEST_BY_HOURS"},
               {"hoodie.cleaner.hours.retained", "2"}}});
  EXPECT_EQ(base_files(), 2);

  table_.Restore(saved);
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,1,oslo,v1"));
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { table_.Rollback(); }),
              HasSubstr("savepoint --delete"));
  table_.DeleteSavepoint(saved);
  table_.Rollback();
  EXPECT_THAT(RowsOf(table_.Read()), IsEmpty());
}

TEST_P(Services, RestoreAnArchivedCommitWithoutASavepoint) {
  const std::vector<WriteResult> writes = UpdateKeyOne(30, kShortTimeline);
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { table_.Rollback(writes[28].instant); }),
              HasSubstr("not the latest commit"));
  table_.Restore(writes[2].instant);
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,3,oslo,v3"));
  table_.Rollback();
  UpdateKeyOne(8, kShortTimeline);
  EXPECT_THAT(RowsOf(table_.Changes({.cdc = true})), SizeIs(10));
}

TEST_P(Services, RestorePastTheArchiveWithRenamedColumns) {
  UpdateKeyOne(1);
  table_.Alter({{ColumnChange::Kind::kRename, "note", "remark"}}).value();
  const std::string kept = table_.Upsert(Text("id,ts,city,remark\n2,1,oslo,b\n")).value().instant;
  table_.Alter({{ColumnChange::Kind::kRename, "remark", "note"}}).value();
  UpdateKeyOne(8, kShortTimeline);
  table_.Restore(kept);
  EXPECT_THAT(RowsOf(table_.Read({.select = {.columns = {"remark"}}})), ElementsAre("b", "v1"));
}

TEST_P(Services, KeepAClusteringUntilItsInputIsCleaned) {
  Upsert("1,0,oslo,a\n", kNoTopUp);
  Upsert("2,0,oslo,b\n", kNoTopUp);
  const std::string last = Upsert("0,0,oslo,c\n", kNoTopUp).completed;
  table_.Cluster({.sort_by = {"ID"}});
  EXPECT_EQ(Format(table_.Read({.select = {.columns = {"id"}}}), OutputFormat::kCsv),
            "id\n0\n1\n2\n");
  EXPECT_THAT(RowsOf(table_.Changes({.since = last})), IsEmpty());
  UpdateKeyOne(10, kShortTimeline);
  EXPECT_EQ(Count("CLUSTER"), 1);
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("0,0,oslo,c", "1,10,oslo,v10", "2,0,oslo,b"));
  HudiOptions cleaning = kShortTimeline;
  cleaning.erase("hoodie.clean.automatic");
  UpdateKeyOne(1, cleaning);
  EXPECT_EQ(Count("CLUSTER"), 0);
  EXPECT_THAT(RowsOf(table_.Read()), SizeIs(3));
}

TEST_P(Services, MergeManySmallFilesUnasked) {
  for (int id = 0; id < 33; ++id)
    table_
        .Insert(Trips(std::format("{},1,oslo,a\n", id)), {{"id"},
                                                          {"ts"},
                                                          {"city"},
                                                          std::get<0>(GetParam()),
                                                          std::get<1>(GetParam()),
                                                          {},
                                                          {},
                                                          true})
        .value();
  EXPECT_EQ(table_.Info().base_files, 2);
  EXPECT_THAT(RowsOf(table_.Read()), SizeIs(33));
}

TEST_P(Services, LetAWriteCancelAScheduledClustering) {
  Upsert("1,0,oslo,a\n", kNoTopUp);
  Upsert("2,0,oslo,b\n", kNoTopUp);
  EXPECT_EQ(table_.Cluster({.steps = ServiceSteps::kSchedule}).at(0).state, "requested");
  UpdateKeyOne(1, {{"hoodie.write.num.retries.on.conflict.failures", "0"}});
  EXPECT_THAT(table_.Cluster({.steps = ServiceSteps::kRun}), IsEmpty());
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,1,oslo,v1", "2,0,oslo,b"));
}

TEST_P(Services, ExpirePartitionsByAge) {
  Upsert("1,1,oslo,a\n2,1,lima,b\n");
  const Table later = Later(std::chrono::days(5));
  Upsert("1,2,oslo,fresh\n", {}, &later);
  ServiceOptions options{{{"hoodie.partition.ttl.strategy.days.retain", "3"}}, true};
  EXPECT_THAT(later.Maintain(options).at(0).partitions, ElementsAre("lima"));
  EXPECT_THAT(RowsOf(table_.Read()), SizeIs(2));
  options.dry_run = false;
  later.Maintain(options);
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,2,oslo,fresh"));
}

TEST_P(Services, EraseEveryTraceOfAKey) {
  const HudiOptions options = {{"hoodie.table.cdc.enabled", "true"},
                               {"hoodie.parquet.compression.codec", "uncompressed"}};
  const std::string saved =
      Upsert("424242,1,oslo,secret1\n424242,1,lima,secret2\n2,1,oslo,stays\n3,1,pune,untouched\n",
             options)
          .instant;
  Upsert("424242,2,oslo,secret3\n3,2,pune,updated\n", options);
  table_.Delete(Text("id,city\n424242,lima\n")).value();
  table_.Savepoint(saved);
  const std::string keys = folder_.Write("keys.csv", "id,ts\n424242,0\n");
  const auto before = Contents(path_);
  EXPECT_THAT(Parka({"erase", path_, keys, "--dry-run"}),
              HasSubstr("is kept by the savepoint " + saved));
  EXPECT_EQ(Contents(path_), before);
  EXPECT_EQ(RunParka({"erase", path_, keys, "-c", "hoodie.parquet.compression.codec=uncompressed"})
                .status,
            1);
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("2,1,oslo,stays", "3,2,pune,updated"));

  Parka({"savepoint", path_, "--delete", saved});
  EXPECT_THAT(Parka({"erase", path_, keys}), HasSubstr(".parquet"));
  for (const auto& [file, content] : Contents(path_))
    EXPECT_FALSE(content.contains("secret") || content.contains("\x0c"
                                                                "424242"))
        << file;
  EXPECT_THAT(FindFiles(path_ + "/pune", saved + ".parquet"), SizeIs(1));
  EXPECT_THAT(RowsOf(table_.Read()), SizeIs(2));
}

TEST_P(Services, UpgradeWithTheHistoryIntact) {
  const std::vector<WriteResult> writes = UpdateKeyOne(8, kShortTimeline);
  for (const int version : {8, 9}) {
    if (version >= std::get<1>(GetParam())) table_.Upgrade(version);
  }
  EXPECT_EQ(table_.Info().version, 9);
  table_.Upsert(Trips("1,0,oslo,late\n2,1,oslo,new\n")).value();
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,8,oslo,v8", "2,1,oslo,new"));
  EXPECT_THAT(RowsOf(table_.Read({.as_of = writes[1].instant})), ElementsAre("1,2,oslo,v2"));
  EXPECT_THAT(RowsOf(table_.Changes({.since = writes[1].completed, .cdc = true})), SizeIs(7));
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [&] { table_.Upgrade(8); }),
              HasSubstr("cannot go back"));
}

std::string NameOf(const testing::TestParamInfo<TableKind>& table) {
  return std::format("{}_v{}", std::get<0>(table.param) == TableType::kMergeOnRead ? "mor" : "cow",
                     std::get<1>(table.param));
}

INSTANTIATE_TEST_SUITE_P(, Services,
                         testing::Combine(testing::Values(TableType::kCopyOnWrite,
                                                          TableType::kMergeOnRead),
                                          testing::Values(6, 8, 9)),
                         NameOf);

class Compactions : public Services {};

TEST_P(Compactions, RunWhenATriggerFires) {
  UpdateKeyOne(4, {{"hoodie.compact.inline", "true"}});
  EXPECT_EQ(Count("COMPACT"), 0);
  UpdateKeyOne(1, {{"hoodie.compact.inline", "true"}});
  EXPECT_EQ(Count("COMPACT"), 1);

  const HudiOptions by_time = {{"hoodie.compact.inline.trigger.strategy", "TIME_ELAPSED"},
                               {"hoodie.compact.inline.max.delta.seconds", "600"}};
  UpdateKeyOne(1, by_time);
  UpdateKeyOne(1, {{"hoodie.compaction.logfile.size.threshold", "100000"}});
  EXPECT_EQ(Count("COMPACT"), 1);
  UpdateKeyOne(1, {{"hoodie.compaction.logfile.size.threshold", "100"}});
  const Table later = Later(std::chrono::minutes(11));
  UpdateKeyOne(1, by_time, &later);
  EXPECT_EQ(Count("COMPACT"), 3);
  EXPECT_THAT(RowsOf(table_.Read({.read_optimized = true})), ElementsAre("1,9,oslo,v9"));
}

TEST_P(Compactions, AreScheduledAndRunApart) {
  UpdateKeyOne(2);
  EXPECT_THAT(Parka({"compact", path_, "--schedule"}), HasSubstr("(requested): 1 file group"));
  UpdateKeyOne(2);
  EXPECT_EQ(Count("COMPACT"), 0);
  EXPECT_THAT(Parka({"compact", path_, "--run", "--json"}), HasSubstr(R"("files_written":1)"));
  EXPECT_THAT(RowsOf(table_.Read({.read_optimized = true})), ElementsAre("1,2,oslo,v2"));
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,4,oslo,v4"));
}

TEST_P(Compactions, AreFinishedUnaidedAfterAKill) {
  Upsert("1,0,oslo,a\n2,0,lima,a\n");
  Upsert("1,0,oslo,b\n2,0,lima,b\n");
  bool is_dead = false;
  const Table dying(path_, HookedRuntime([&](std::string_view when, const std::string& path) {
                      is_dead = is_dead || (when == "after" && path.ends_with(".parquet"));
                      if (is_dead) throw Error(ErrorKind::kIo, "killed");
                    }));
  EXPECT_THAT(ErrorOf(ErrorKind::kIo, [&] { dying.Compact(); }), HasSubstr("killed"));
  for (int commit = 1; commit <= 40; ++commit) {
    UpdateKeyOne(1);
    ASSERT_THAT(RowsOf(table_.Read()),
                ElementsAre(std::format("1,{0},oslo,v{0}", commit), "2,0,lima,b"));
  }
  EXPECT_THAT(
      table_.History(),
      AllOf(SizeIs(Le(31)), testing::Each(testing::Field(&TimelineEntry::state, "completed"))));
  EXPECT_THAT(table_.Info().log_files, Le(16));
}

TEST_P(Compactions, RunInTheBackgroundBesideAWriter) {
  {
    const Table table = table_.WithBackgroundServices();
    UpdateKeyOne(12,
                 {{"hoodie.compact.inline.max.delta.commits", "1"},
                  {"hoodie.write.num.retries.on.conflict.failures", "0"}},
                 &table);
  }
  EXPECT_GT(Count("COMPACT"), 0);
  EXPECT_THAT(RowsOf(table_.Read()), ElementsAre("1,12,oslo,v12"));
}

INSTANTIATE_TEST_SUITE_P(, Compactions,
                         testing::Combine(testing::Values(TableType::kMergeOnRead),
                                          testing::Values(6, 8, 9)),
                         NameOf);

}  // namespace
}  // namespace parka::test
