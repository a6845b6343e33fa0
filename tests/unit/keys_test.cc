#include <ranges>

#include <gmock/gmock.h>

#include "index/buckets.h"
#include "schema/joda.h"
#include "services/curves.h"
#include "support/rows.h"

namespace parka::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Buckets, AreThoseThatJavaPicks) {
  EXPECT_EQ((Buckets{256, {"id"}}.Of("TXN-001")), 77);
  EXPECT_EQ((Buckets{256, {"id", "name"}}.Of("id:1,name:Alice")), 16);
  EXPECT_EQ((Buckets{256, {"id"}}.Of("id:1")), 177);
  EXPECT_EQ((Buckets{256, {"a", "b"}}.Of("a:x,1,b:p")), 212);
  EXPECT_EQ((Buckets{256, {"a", "b"}}.Of("a:y,b::::")), 98);
}

TEST(Buckets, AreThoseOfOlderReleasesInVersionSix) {
  EXPECT_EQ((Buckets{256, {"a", "b"}, true}.Of("a:x,1,b:p")),
            (Buckets{256, {"a", "b", "c"}}.Of("a:x,b:1,c:p")));
  EXPECT_EQ((Buckets{256, {"id"}, true}.Of("id:1")), (Buckets{256, {"id"}}.Of("1")));
}

TEST(Buckets, AreFoundFromEnoughKeysAndNotGuessedFromFew) {
  const Buckets truth{12, {"b"}};
  std::vector<BucketedKey> keys;
  for (int i = 0; i < 60; ++i) {
    const std::string key = std::format("a:{},b:{}", i % 7, i * i);
    keys.push_back({key, truth.Of(key)});
  }
  EXPECT_THAT(FindBuckets(keys, {"a", "b"}, {}), ElementsAre(truth));
  EXPECT_THAT(FindBuckets(keys, {"a", "b"}, {.count = 16}), testing::IsEmpty());
  EXPECT_GT(FindBuckets(std::span(keys).first(1), {"a", "b"}, {}).size(), 1);
}

TEST(Joda, PrintsEachField) {
  constexpr std::int64_t kNewYearsEve = 1'735'686'245'067;  // 2024-12-31T23:04:05.067Z
  const auto format = [](const char* pattern, const char* zone) {
    return JodaPattern(pattern, false).Format(kNewYearsEve, TimeZone::Named(zone));
  };
  EXPECT_EQ(format("yyyy-MM-dd'T'HH:mm:ss.SSSZ", "UTC"), "2024-12-31T23:04:05.067+0000");
  EXPECT_EQ(format("yy/M/d h a ZZ", "GMT+8:00"), "25/1/1 7 AM +08:00");
  EXPECT_EQ(format("xxxx-'W'ww-e DDD", "America/New_York"), "2025-W01-2 366");
  EXPECT_EQ(format("EEE EEEE MMM MMMM 'o''clock' k K SS", "Europe/Oslo"),
            "Wed Wednesday Jan January o'clock 24 0 06");
}

TEST(Joda, ParsesOnlyWholeAndRealTimes) {
  const auto parse = [](const char* pattern, const char* text) {
    return JodaPattern(pattern, true).Parse(text).transform([](const auto& parsed) {
      return parsed.wall_clock_ms;
    });
  };
  EXPECT_EQ(parse("yyyyMMdd", "19700102"), 86'400'000);
  EXPECT_EQ(parse("d/M/yyyy hh:mm a", "1/1/1970 12:01 am"), 60'000);
  EXPECT_EQ(parse("yyyy-MM-dd ss.SSS", "1970-01-01 01.5"), 1500);
  EXPECT_EQ(parse("yyyy-MM-dd", "2023-02-29"), std::nullopt);
  EXPECT_EQ(parse("yyyy-MM-dd", "2023-02-28x"), std::nullopt);
  EXPECT_EQ(TimeZone::Named("Europe/Oslo").EpochMs(*parse("yyyy-MM-dd HH:mm", "2024-03-31 02:30")),
            std::nullopt);
}

TEST(Joda, NamesWhatItCannotDo) {
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [] { JodaPattern("yyyy-qq", false); }),
              HasSubstr("'qq'"));
  EXPECT_THAT(ErrorOf(ErrorKind::kBadInput, [] { TimeZone::Named("UTC+8"); }),
              HasSubstr("not a time zone"));
}

TEST(Hilbert, VisitsNeighboursInTurn) {
  std::map<int, std::pair<int, int>> by_place;
  for (int cell = 0; cell < 64; ++cell) {
    std::array point = {static_cast<std::uint16_t>((cell / 8) << 13),
                        static_cast<std::uint16_t>((cell % 8) << 13)};
    ToHilbert(point);
    int place = 0;
    for (int bit = 15; bit >= 13; --bit)
      place = (place * 4) + (((point[0] >> bit) & 1) * 2) + ((point[1] >> bit) & 1);
    by_place[place] = {cell / 8, cell % 8};
  }
  ASSERT_EQ(by_place.size(), 64);
  for (const auto& [from, to] : by_place | std::views::values | std::views::pairwise) {
    EXPECT_EQ(std::abs(from.first - to.first) + std::abs(from.second - to.second), 1);
  }
}

}  // namespace
}  // namespace parka::test
