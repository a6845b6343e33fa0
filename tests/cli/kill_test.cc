#include <random>
#include <thread>

#include "support/process.h"
#include "support/table_test.h"

namespace parka::test {
namespace {

using std::chrono::steady_clock;

class KilledWrites : public EachTypeTest {
 protected:
  // Rewrites every row, and adds one.
  std::vector<std::string> WriteCommand(int round) const {
    std::string text = "id,ts,city\n";
    for (const std::string& row : RowsAfter(round)) text += row + "\n";
    return {"upsert",
            path_,
            folder_.Write("rows.csv", text),
            "--key",
            "id",
            "--order-by",
            "ts",
            "--partition-by",
            "city",
            "--type",
            GetParam() == TableType::kMergeOnRead ? "mor" : "cow",
            "-c",
            "hoodie.write.lock.wait_time_ms=0"};
  }

  static Lines RowsAfter(int round) {
    std::string text;
    for (int id = 0; id < 2000 + round; ++id)
      text += std::format("{},{},c{}\n", id, round, id % 12);
    return SortedLines(text);
  }

  // Loading the program takes most of a write's time, and a kill then would show little.
  void AwaitLock() const {
    const auto deadline = steady_clock::now() + std::chrono::seconds(2);
    const auto started = std::filesystem::last_write_time(path_ + "/.hoodie/.aux");
    while (std::filesystem::last_write_time(path_ + "/.hoodie/.aux") == started &&
           steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
};

TEST_P(KilledWrites, LeaveTheOldRowsOrTheNewAndBlockNobody) {
  Parka(WriteCommand(0));
  const Process timed(ParkaCommand(WriteCommand(1)));
  AwaitLock();
  const auto start = steady_clock::now();
  ASSERT_EQ(timed.Wait().status, 0);
  const auto duration = steady_clock::now() - start;

  std::mt19937 random(GetParam() == TableType::kMergeOnRead ? 1 : 2);
  int interrupted = 0;
  for (int round = 2; round <= 100; round += 2) {
    const Process victim(ParkaCommand(WriteCommand(round)));
    AwaitLock();
    std::this_thread::sleep_for(duration * (random() % 1000) / 1000);
    victim.Kill();
    const bool was_acknowledged = victim.Wait().status == 0;
    ASSERT_THAT(RowsOf(table_.Read()),
                testing::AnyOf(RowsAfter(round), RowsAfter(was_acknowledged ? round : round - 1)));
    const TimelineEntry last = table_.History().back();

    Parka(WriteCommand(round + 1));  // With no patience for a lock.
    ASSERT_EQ(RowsOf(table_.Read()), RowsAfter(round + 1));
    if (last.completed) continue;
    ++interrupted;
    EXPECT_THAT(FindFiles(path_, last.instant), IsEmpty());
  }
  EXPECT_GT(interrupted, 0) << "no kill landed within a commit";
  RecordProperty("interrupted", interrupted);
}

PARKA_FOR_EACH_TABLE_TYPE(KilledWrites);

}  // namespace
}  // namespace parka::test
