#include "simulation/model.h"

#include <algorithm>
#include <format>
#include <map>

#include <arrow/record_batch.h>
#include <arrow/type.h>

namespace parka::test {

Input Change::ToInput() const {
  std::string json;
  for (const ModelRow& row : rows) {
    json += std::format(R"({}[{}, {}, "{}", "{}", {}])", json.empty() ? "" : ",", row.id, row.ts,
                        row.city, row.note, row.is_deleted);
  }
  const BatchPtr batch =
      BatchOf({arrow::field("id", arrow::int64()), arrow::field("ts", arrow::int64()),
               arrow::field("city", arrow::utf8()), arrow::field("note", arrow::utf8()),
               arrow::field("_hoodie_is_deleted", arrow::boolean())},
              "[" + json + "]");
  const bool has_deletes = std::ranges::any_of(rows, &ModelRow::is_deleted);
  return Input::FromBatch(*batch->SelectColumns(kind == Kind::kDeleteKeys ? std::vector{0}
                                                : has_deletes ? std::vector{0, 1, 2, 3, 4}
                                                              : std::vector{0, 1, 2, 3}));
}

Lines Replay(const std::vector<Change>& changes, bool is_global, std::string_view as_of) {
  using enum Change::Kind;
  std::map<std::pair<std::int64_t, std::string>, ModelRow> table;
  for (const Change& change : changes) {
    if (change.instant > as_of) continue;
    for (const ModelRow& row : change.kind == kUpsert ? std::vector<ModelRow>() : change.rows) {
      std::erase_if(table, [&](const auto& entry) {
        return change.kind == kDeleteKeys ? entry.second.id == row.id
                                          : entry.second.city == row.city;
      });
    }
    for (const ModelRow& row : change.kind == kUpsert || change.kind == kOverwrite
                                   ? change.rows
                                   : std::vector<ModelRow>()) {
      const std::pair key(row.id, is_global ? "" : row.city);
      if (change.kind == kUpsert && table.contains(key) && table[key].ts > row.ts) continue;
      table[key] = row;
      if (row.is_deleted) table.erase(key);
    }
  }
  std::string text;
  for (const auto& [key, row] : table)
    text += std::format("{},{},{},{}\n", row.id, row.ts, row.city, row.note);
  return SortedLines(text);
}

}  // namespace parka::test
