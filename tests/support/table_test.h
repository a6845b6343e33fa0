#pragma once

#include <string>
#include <string_view>

#include <gmock/gmock.h>

#include "support/paths.h"
#include "support/rows.h"

namespace parka::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

// A folder for one table with the columns id, ts, city and note, and ways to fill it.
class TableTest : public testing::Test {
 protected:
  // `rows` is CSV without the header.
  Input Trips(std::string_view rows) { return Text("id,ts,city,note\n" + std::string(rows)); }
  Input Text(std::string_view text) {
    return Input::FromFiles({folder_.Write("input" + std::to_string(++inputs_), text)});
  }

  static WriteOptions Definition(TableType type) {
    return {.key = {"id"}, .order_by = {"ts"}, .partition_by = {"city"}, .type = type};
  }

  TempFolder folder_;
  std::string path_ = folder_ / "table";
  Table table_{path_};

 private:
  int inputs_ = 0;
};

class EachTypeTest : public TableTest, public testing::WithParamInterface<TableType> {};

#define PARKA_FOR_EACH_TABLE_TYPE(Suite)                                                      \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                           \
                           testing::Values(TableType::kCopyOnWrite, TableType::kMergeOnRead), \
                           [](const auto& type) { return type.index == 0 ? "cow" : "mor"; })

}  // namespace parka::test
