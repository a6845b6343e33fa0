#include <random>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "merge/ordering.h"
#include "schema/column_builder.h"
#include "schema/column_view.h"
#include "spill/shuffle.h"
#include "spill/sort.h"
#include "support/fakes.h"
#include "support/table_test.h"
#include "write/distinct_keys.h"

namespace parka::test {
namespace {

// Room for a few hundred rows.
Runtime Cramped() { return {.executor = ThreadPool(1), .memory = MemoryLimit(200 << 10)}; }

class Spills : public EachTypeTest {
 protected:
  Input RandomTrips(int rows, int cities) {
    std::string text = "id,ts,city,note,_hoodie_is_deleted\n";
    for (int row = 0; row < rows; ++row)
      text += std::format("{},{},c{},n{},{}\n", random_() % 3000, random_() % 4, random_() % cities,
                          random_(), random_() % 9 == 0);
    return Text(text);
  }

  std::mt19937 random_{1};
};

TEST_P(Spills, ChangeNoResult) {
  for (const char* index : {"SIMPLE", "GLOBAL_SIMPLE"}) {
    const Table roomy(folder_ / std::format("roomy{}", index));
    const Table cramped(folder_ / std::format("cramped{}", index), Cramped());
    WriteOptions options = Definition(GetParam());
    options.hudi = {{"hoodie.index.type", index}, {"hoodie.table.cdc.enabled", "true"}};
    const auto on_both = [&](const std::function<WriteOutcome(const Table&)>& write) {
      const WriteResult expected = write(roomy).value();
      const WriteResult result = write(cramped).value();
      EXPECT_EQ(std::tie(result.rows.inserted, result.rows.updated, result.rows.deleted),
                std::tie(expected.rows.inserted, expected.rows.updated, expected.rows.deleted));
      EXPECT_EQ(RowsOf(cramped.Read()), RowsOf(roomy.Read()));
      EXPECT_EQ(RowsOf(cramped.Changes({.since = result.instant, .cdc = true})).size(),
                RowsOf(roomy.Changes({.since = expected.instant, .cdc = true})).size());
    };
    for (int round = 0; round < 3; ++round)
      on_both([&, rows = RandomTrips(4000, 2)](const Table& table) {
        return table.Upsert(rows, options);
      });
    on_both(
        [](const Table& table) { return table.Update({{"note", "note || '!'"}}, "id % 2 = 0"); });
    on_both([](const Table& table) { return table.DeleteWhere("id % 3 = 0"); });
    on_both([&, rows = RandomTrips(1000, 2)](const Table& table) { return table.Delete(rows); });
    cramped.Compact();
    ClusterOptions z_order;
    z_order.sort_by = {"note", "id"};
    z_order.layout = SortLayout::kZOrder;
    cramped.Cluster(z_order);
    EXPECT_EQ(RowsOf(cramped.Read()), RowsOf(roomy.Read()));
    EXPECT_GT(RowsOf(roomy.Read()).size(), 1000);
  }
}

TEST_P(Spills, WriteManyPartitionsAFileAtATime) {
  const auto open_files = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
  };
  const std::ptrdiff_t at_start = open_files();
  std::ptrdiff_t most = 0;
  Runtime runtime = HookedRuntime([&](std::string_view /*when*/, const std::string& /*path*/) {
    most = std::max(most, open_files());
  });
  runtime.memory = Cramped().memory;
  Table(path_, runtime).Insert(RandomTrips(3000, 200), Definition(GetParam())).value();
  EXPECT_EQ(table_.Info().partitions, 200);
  EXPECT_LT(most - at_start, 12);
}

TEST_P(Spills, HideNoDuplicateInALoad) {
  constexpr int kKeys = 20'000;
  std::string distinct;
  for (int id = 0; id < kKeys; ++id) distinct += std::format("{},1,c{},first\n", id, id % 2);
  for (const int twice : {0, 1, 2, 3, 7777, kKeys - 1}) {
    const Table table(folder_ / std::to_string(twice), Cramped());
    const Input rows = Trips(std::format("{}{},2,c{},second\n", distinct, twice, twice % 2));
    EXPECT_EQ(table.Upsert(rows, Definition(GetParam())).value().rows.inserted, kKeys);
    EXPECT_THAT(RowsOf(table.Read(
                    {.select = {.columns = {"note"}, .where = std::format("id = {}", twice)}})),
                ElementsAre("second"));
  }
}

PARKA_FOR_EACH_TABLE_TYPE(Spills);

TEST(AreDistinct, TellsOneRepeatedKeyFromNoneInAnyMemory) {
  const auto hashes_of = [](int first, int end) {
    ColumnBuilder keys(arrow::utf8());
    for (int key = first; key < end; ++key) keys.AppendBytes(std::to_string(key));
    return HashKeys(*keys.Finish());
  };
  for (const std::int64_t memory : {100 << 10, 100 << 20}) {
    const Scratch scratch({.executor = ThreadPool(1), .memory = MemoryLimit(memory)});
    for (const int keys : {1, 31, 32, 33, 20'000}) {
      Pile distinct;
      distinct.Add(scratch, hashes_of(0, keys));
      EXPECT_TRUE(AreDistinct(scratch, distinct)) << memory << " " << keys;
      for (int key = 0; key < keys; key += 1 + (keys / 20)) {
        Pile repeated = distinct;
        repeated.Add(scratch, hashes_of(key, key + 1));
        EXPECT_FALSE(AreDistinct(scratch, repeated)) << memory << " " << keys << " " << key;
      }
    }
  }
}

TEST(SortRows, IsStableThroughSeveralMerges) {
  const Scratch scratch({.executor = ThreadPool(1), .memory = MemoryLimit(12 << 10)});
  std::mt19937 random(2);
  std::vector<std::pair<int, int>> expected;
  std::string json;
  for (int row = 0; row < 5000; ++row)
    json +=
        std::format("{}[{}, {}]", row > 0 ? "," : "",
                    expected.emplace_back(static_cast<int>(random() % 50) - 25, row).first, row);
  std::ranges::sort(expected);
  Pile rows;
  rows.Add(scratch,
           BatchOf({arrow::field("key", arrow::int32()), arrow::field("row", arrow::int32())},
                   "[" + json + "]"));

  std::vector<std::pair<int, int>> sorted;
  for (const BatchPtr& batch : Drain(SortRows(scratch, rows, [](const arrow::RecordBatch& some) {
                                       return SortKeys(std::array{some.column(0)});
                                     }).Read())) {
    const std::vector<ColumnView> columns = ViewColumns(*batch);
    ASSERT_EQ(columns.size(), 2);
    for (std::int64_t row = 0; row < batch->num_rows(); ++row)
      sorted.emplace_back(columns[0].Integer(row), columns[1].Integer(row));
  }
  EXPECT_EQ(sorted, expected);
}

}  // namespace
}  // namespace parka::test
