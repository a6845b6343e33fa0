#include "write/staging.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <ranges>
#include <set>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "base/text.h"
#include "schema/conform.h"
#include "schema/new_schema.h"
#include "write/intake.h"

namespace parka {
namespace {

struct Stretch {
  std::optional<std::string> partition;  // Empty if the rows do not say.
  std::int64_t rows = 0;
};

struct StagedBatch {
  BatchPtr rows;
  Versions versions;
  std::vector<Stretch> stretches;
};

// Reorders the rows so that each partition's are together, in the order they came.
std::vector<Stretch> GroupByPartition(const KeyGenerator& generator, BatchPtr& rows) {
  if (generator.partition_fields.empty()) return {{"", rows->num_rows()}};
  const KeysPtr labels = PartitionLabels(generator, *rows);
  std::vector<std::uint32_t> label_of_row(rows->num_rows());
  KeyIndex().Insert(*labels, 0, label_of_row);

  // Several labels, such as those of null and of "", may share a path.
  std::vector<Stretch> stretches;
  std::map<std::string, std::uint32_t> stretch_of_path;
  std::vector<std::uint32_t> stretch_of_label;
  for (std::size_t row = 0; row < label_of_row.size(); ++row) {
    if (label_of_row[row] == stretch_of_label.size()) {
      const auto [entry, is_new] = stretch_of_path.try_emplace(
          PartitionPath(generator, *rows, std::int64_t(row)), stretches.size());
      if (is_new) stretches.push_back({entry->first});
      stretch_of_label.push_back(entry->second);
    }
    ++stretches[stretch_of_label[label_of_row[row]]].rows;
  }
  if (stretches.size() == 1) return stretches;

  std::vector<std::int64_t> next_place = {0};
  for (const Stretch& stretch : stretches) next_place.push_back(next_place.back() + stretch.rows);
  std::vector<std::int32_t> order(label_of_row.size());
  for (std::int32_t row = 0; row < std::ssize(order); ++row)
    order[next_place[stretch_of_label[label_of_row[row]]]++] = row;
  rows = TakeRows(*rows, order);
  return stretches;
}

class Stager {
 public:
  Stager(const TableRoot& table, const TableSchema& schema, const MergeRule& rule,
         Operation operation)
      : keys_(table.config.keys), rule_(rule), is_delete_(operation == Operation::kDelete) {
    if (is_delete_) {
      std::vector<std::string> needed = keys_.key_fields;
      needed.append_range(keys_.partition_fields);
      needed.append_range(rule.ordering_fields);
      request_ = {AllNullable(*KeepColumns(*schema.user, needed)), true,
                  KeepColumns(*schema.user, keys_.partition_fields)->field_names()};
    } else {
      request_.columns = AppendColumns(
          *schema.user, arrow::Schema({arrow::field(kIsDeletedColumn, arrow::boolean())}));
    }
  }

  const ReadRequest& request() const { return request_; }
  const std::set<std::string>& missing_columns() const { return missing_columns_; }

  StagedBatch Stage(const arrow::RecordBatch& input) {
    const bool has_partition = CheckColumns(*input.schema());
    StagedBatch staged{.rows = Conform(input, request_.columns, Origin::kInput)};
    staged.rows =
        Check(staged.rows->AddColumn(0, kRecordKeyColumn, RecordKeys(keys_, *staged.rows)));
    if (!is_delete_) RequireOrdering(*staged.rows);

    if (has_partition) {
      staged.stretches = GroupByPartition(keys_, staged.rows);
    } else {
      staged.stretches.emplace_back(std::nullopt, input.num_rows());
    }
    staged.versions = VersionsOf(
        rule_, std::static_pointer_cast<arrow::StringArray>(staged.rows->column(0)), *staged.rows);
    if (is_delete_) {
      staged.versions.is_delete.assign(input.num_rows(), true);
      staged.rows = nullptr;
    }
    return staged;
  }

  // Returns whether the input has the partition columns.
  bool CheckColumns(const arrow::Schema& input) {
    const auto lacks = [&](std::string_view path) {
      return input.GetFieldIndex(path.substr(0, path.find('.'))) < 0;
    };
    const auto require = [&](const std::vector<std::string>& paths, std::string_view role) {
      if (const auto path = std::ranges::find_if(paths, lacks); path != paths.end()) {
        Fail(ErrorKind::kBadInput, "the {} column {} is missing.{}", role, Quote(*path),
             Suggest(*path, input.field_names()));
      }
    };
    require(keys_.key_fields, "key");
    // With only some of them, a search of every partition would delete more than was asked.
    if (is_delete_ && !keys_.partition_fields.empty() &&
        std::ranges::all_of(keys_.partition_fields, lacks))
      return false;
    require(keys_.partition_fields, "partition");
    if (is_delete_) return true;

    const std::scoped_lock lock(mutex_);
    for (const std::string& name : request_.columns->field_names()) {
      if (lacks(name) && name != kIsDeletedColumn) missing_columns_.insert(name);
    }
    return true;
  }

  // A null would make Java's merge of the slice fail. A delete with none is unconditional.
  void RequireOrdering(const arrow::RecordBatch& rows) const {
    for (const std::string& field : rule_.ordering_fields) {
      const ArrayPtr column = FindColumn(rows, field);
      if (column->null_count() == 0) continue;
      const auto keys = std::static_pointer_cast<arrow::StringArray>(rows.column(0));
      const Versions versions = VersionsOf(rule_, keys, rows);
      for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
        if (column->IsValid(row) || versions[row].is_delete) continue;
        FailAtRow(row, "column {}: the ordering value of key {} is missing or null", Quote(field),
                  Quote(keys->GetView(row)));
      }
    }
  }

  const KeyGenerator& keys_;
  const MergeRule& rule_;
  bool is_delete_;
  ReadRequest request_;
  std::mutex mutex_;
  std::set<std::string> missing_columns_;
};

void Add(StagedBatch batch, StagedRows& all) {
  RowRef next{static_cast<std::uint32_t>(all.batches.size()), 0};
  for (const Stretch& stretch : batch.stretches) {
    (stretch.partition ? all.by_partition[*stretch.partition] : all.in_any_partition)
        .Add(next, stretch.rows);
    next.row += static_cast<std::uint32_t>(stretch.rows);
  }
  all.rows += next.row;
  all.batches.push_back(std::move(batch.rows));
  all.versions.push_back(std::move(batch.versions));
}

}  // namespace

StagedRows StageRows(const TableRoot& table, const TableSchema& schema, const MergeRule& rule,
                     Operation operation, std::span<const std::shared_ptr<const Source>> sources) {
  Observer& observer = *table.runtime.observer;
  Stager stager(table, schema, rule, operation);
  StagedRows all;
  ReadSources(table.runtime, sources,
              {stager.request(), [&](const arrow::RecordBatch& batch) -> std::function<void()> {
                 return [&all, staged = stager.Stage(batch)] { Add(staged, all); };
               }});
  for (const std::string& name : stager.missing_columns()) {
    observer.Notice(
        std::format("the input has no column {}, so its rows get null there", Quote(name)));
  }

  return all;
}

}  // namespace parka
