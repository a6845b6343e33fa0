#include <dlfcn.h>

#include <atomic>
#include <map>

#include <arrow/array.h>

#include "base/parallel.h"
#include "merge/key_index.h"
#include "schema/column_builder.h"
#include "storage/files.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

// Arrow's libraries have copies, whose state is their own.
TEST(Libraries, OpenSslAndThriftEachComeFromOneFile) {
  for (const auto& [symbol, library] : std::map<std::string, std::string>{
           {"EVP_MD_fetch", "libcrypto"},
           {"_ZTVN6apache6thrift9transport13TMemoryBufferE", "libthrift"}}) {
    Dl_info found{};
    ASSERT_NE(dladdr(dlsym(RTLD_NEXT, symbol.c_str()), &found), 0) << symbol;
    EXPECT_THAT(found.dli_fname, HasSubstr(library));
  }
}

TEST(ParallelFor, RunsEveryIndexOnceWhenNested) {
  const auto pool = ThreadPool(4);
  std::vector<std::atomic<int>> runs(400);
  ParallelFor(*pool, 20, [&](std::size_t i) {
    ParallelFor(*pool, 20, [&](std::size_t j) { ++runs[(20 * i) + j]; });
  });
  EXPECT_TRUE(std::ranges::all_of(runs, [](int count) { return count == 1; }));
}

TEST(ParallelFor, ReportsTheFirstFailure) {
  const auto pool = ThreadPool(4);
  const auto fail_from_ten = [](std::size_t i) {
    if (i == 10) SystemClock()->Sleep(std::chrono::milliseconds(20));
    if (i >= 10) throw Error(ErrorKind::kIo, std::to_string(i));
  };
  EXPECT_EQ(ErrorOf(ErrorKind::kIo, [&] { ParallelFor(*pool, 100, fail_from_ten); }), "10");
}

TEST(ReadAhead, GivesResultsInOrderWithAnyNumberOfThreads) {
  for (const int threads : {1, 4}) {
    const auto pool = ThreadPool(threads);
    ReadAhead<int> ahead(*pool);
    for (int i = 0; i < 100; ++i) ahead.Push([i] { return i; });
    for (int i = 0; i < 50; ++i) ASSERT_EQ(ahead.Pop(), i);
  }
}

TEST(KeyIndex, AgreesWithAMapWhileItGrows) {
  const auto random = SeededRandom(3);
  ColumnBuilder builder(arrow::utf8());
  for (int i = 0; i < 200'000; ++i) builder.AppendBytes(std::to_string(random->Next() % 100'000));
  const auto keys = std::static_pointer_cast<arrow::StringArray>(builder.Finish());

  KeyIndex index;
  std::vector<std::uint32_t> ids(keys->length() / 2);
  index.Insert(*keys, 0, ids);
  std::map<std::string_view, std::uint32_t> expected;
  for (std::int64_t row = 0; row < std::ssize(ids); ++row) {
    ASSERT_EQ(ids[row], expected.try_emplace(keys->GetView(row), expected.size()).first->second);
  }
  std::size_t present = 0;
  for (std::int64_t row = 0; row < keys->length(); ++row)
    present += expected.count(keys->GetView(row));
  const std::vector<KeyIndex::Hit> hits = index.Find(*keys);
  EXPECT_EQ(hits.size(), present);
  for (const KeyIndex::Hit hit : hits) ASSERT_EQ(hit.id, expected.at(keys->GetView(hit.row)));
}

TEST(LocalStore, ShowsAFileWholeOrNotAtAll) {
  const TempFolder folder;
  const auto store = LocalStore();
  const std::string path = folder / "a/b/file";
  const auto first = store->Create(path);
  first->Append("first");
  EXPECT_FALSE(store->Stat(path));
  EXPECT_TRUE(PutIfAbsent(*store, path, "second"));
  EXPECT_FALSE(first->Publish());
  EXPECT_EQ(ReadText(path), "second");

  folder.Write("a/b/.file.crc", "");
  store->Delete(path);
  EXPECT_THAT(store->List(folder / "a/b"), IsEmpty());
}

TEST(LocalStore, TellsLiveDeadAndForeignLeasesApart) {
  const TempFolder folder;
  const auto store = LocalStore();
  std::unique_ptr<Lease> lease = store->TryLease(folder / "lock");
  EXPECT_EQ(store->ProbeLease(folder / "lock"), LeaseState::kHeld);
  EXPECT_FALSE(store->TryLease(folder / "lock"));

  // A dead owner leaves the file, but not the lock on it.
  EXPECT_TRUE(store->TryLease(folder.Write("dead", ReadText(folder / "lock"))));
  EXPECT_EQ(store->ProbeLease(folder.Write("java", "{}")), LeaseState::kForeign);
  lease.reset();
  EXPECT_FALSE(store->Stat(folder / "lock"));
}

}  // namespace
}  // namespace parka::test
