#include "write/staging.h"

#include <algorithm>
#include <format>
#include <mutex>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/text.h"
#include "schema/column_builder.h"
#include "schema/conform.h"
#include "schema/new_schema.h"
#include "schema/value_parse.h"
#include "spill/shuffle.h"
#include "write/distinct_keys.h"
#include "write/intake.h"

namespace parka {
namespace {

constexpr std::int64_t kRejectedBatchRows = 1024;

std::string AsValidUtf8(const std::string& text) {
  using Json = nlohmann::json;
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

struct StagedBatch {
  BatchPtr rows;
  BatchPtr key_hashes;
  std::vector<Stretch> stretches;  // Their piles are indexes into `destinations`.
  std::vector<Destination> destinations;
  std::vector<std::string> partitions;
  bool has_deletes = false;
};

class Stager {
 public:
  Stager(const WriteContext& context, Operation operation)
      : context_(context),
        keys_(context.scheme.keys),
        is_delete_(operation == Operation::kDelete),
        checks_keys_((operation != Operation::kInsert && operation != Operation::kBulkInsert) ||
                     context.settings.duplicates != Duplicates::kKeep) {
    const arrow::Schema& columns = *context.schema().user;
    if (is_delete_) {
      std::vector<std::string> needed = keys_.key_fields;
      if (!context.settings.erases) {
        needed.append_range(keys_.partition_fields);
        needed.append_range(context.rule.ordering_fields);
      }
      const SchemaPtr wanted = AllNullable(*KeepColumns(columns, needed));
      request_ = {wanted, true, KeepColumns(*wanted, keys_.partition_fields)->field_names()};
    } else {
      request_.columns =
          AppendColumns(columns, arrow::Schema({arrow::field(kIsDeletedColumn, arrow::boolean())}));
    }
  }

  const ReadRequest& request() const { return request_; }
  const std::set<std::string>& missing_columns() const { return missing_columns_; }

  StagedBatch Stage(const arrow::RecordBatch& input) {
    const bool has_partition = CheckColumns(*input.schema());
    StagedBatch staged{.rows = Conform(input, request_.columns, Origin::kInput)};
    // A generated key has the instant in it, so the task fills it in.
    const ArrayPtr keys = keys_.key_fields.empty()
                              ? RepeatParsed("", arrow::utf8(), input.num_rows())
                              : RecordKeys(keys_, *staged.rows);
    staged.rows = Check(staged.rows->AddColumn(0, kRecordKeyColumn, keys));
    if (!is_delete_) RequireOrdering(context_.rule, *staged.rows);
    staged.has_deletes =
        is_delete_ || std::ranges::contains(DeleteFlags(context_.rule, *staged.rows), true);

    const bool is_global = context_.scheme.is_global && checks_keys_;
    if (!has_partition || is_global) {
      if (!is_delete_) AddPaths(staged);
      staged.destinations.emplace_back();
      staged.stretches.push_back({0, input.num_rows()});
    } else {
      Group(staged);
      if (checks_keys_) staged.key_hashes = HashKeys(*staged.rows->column(0));
    }
    return staged;
  }

 private:
  void AddPaths(StagedBatch& staged) const {
    RowPartitions partitions = PartitionsOf(keys_, *staged.rows);
    staged.rows = Check(staged.rows->AddColumn(staged.rows->num_columns(), kPartitionColumn,
                                               PathColumn(partitions)));
    staged.partitions = std::move(partitions.paths);
  }

  void Group(StagedBatch& staged) const {
    RowPartitions partitions = PartitionsOf(keys_, *staged.rows);
    if (const std::optional<Buckets>& buckets = context_.scheme.buckets) {
      const KeysPtr keys = FirstAsKeys(*staged.rows);
      std::map<std::pair<std::uint32_t, int>, std::uint32_t> numbers;
      for (std::int64_t row = 0; row < keys->length(); ++row) {
        const auto [entry, is_new] = numbers.try_emplace(
            {partitions.of_row[row], buckets->Of(keys->GetView(row))}, numbers.size());
        if (is_new)
          staged.destinations.emplace_back(partitions.paths[entry->first.first],
                                           entry->first.second);
        partitions.of_row[row] = entry->second;
      }
    } else {
      for (const std::string& path : partitions.paths) staged.destinations.emplace_back(path);
    }
    staged.stretches = GroupRows(staged.rows, partitions.of_row);
    staged.partitions = std::move(partitions.paths);
  }

  // Returns whether the input has the partition columns.
  bool CheckColumns(const arrow::Schema& input) {
    const auto lacks = [&](std::string_view path) {
      return input.GetFieldIndex(path.substr(0, path.find('.'))) < 0;
    };
    const auto require = [&](const std::vector<std::string>& paths, std::string_view role) {
      if (const auto path = std::ranges::find_if(paths, lacks); path != paths.end())
        FailOnMissingColumn(role, *path, input);
    };
    require(keys_.key_fields, "key");
    // With only some of them, a search of every partition would delete more than was asked.
    const bool lacks_all =
        !keys_.partition_fields.empty() && std::ranges::all_of(keys_.partition_fields, lacks);
    if (is_delete_ && (lacks_all || context_.scheme.is_global || context_.settings.erases))
      return false;
    require(keys_.partition_fields, "partition");
    if (is_delete_ || context_.rule.fill == Fill::kDefaults) return true;

    const std::scoped_lock lock(mutex_);
    for (const std::string& name : request_.columns->field_names()) {
      if (lacks(name) && name != kIsDeletedColumn) missing_columns_.insert(name);
    }
    return true;
  }

  const WriteContext& context_;
  const KeyGenerator& keys_;
  bool is_delete_;
  bool checks_keys_;
  ReadRequest request_;
  std::mutex mutex_;
  std::set<std::string> missing_columns_;
};

class Collector {
 public:
  explicit Collector(const Scratch& scratch)
      : scratch_(scratch), shuffle_(scratch), hashes_(scratch) {}

  void Add(StagedBatch batch) {
    for (Stretch& stretch : batch.stretches)
      stretch.pile =
          numbers_.try_emplace(batch.destinations[stretch.pile], numbers_.size()).first->second;
    shuffle_.Add(batch.rows, batch.stretches);
    if (batch.key_hashes) hashes_.Add(batch.key_hashes, batch.stretches);
    all_.partitions.insert_range(batch.partitions);
    all_.rows += batch.rows->num_rows();
    all_.has_deletes = all_.has_deletes || batch.has_deletes;
  }

  void Reject(const RejectedRow& row) {
    auto column = rejected_.children().begin();
    for (const std::string* text : {&row.source, &row.place, &row.reason, &row.text})
      column++->AppendBytes(AsValidUtf8(*text));
    rejected_.CloseStruct();
    if (rejected_.length() == kRejectedBatchRows) FlushRejected();
  }

  StagedRows Finish() {
    FlushRejected();
    std::vector<Pile> piles = shuffle_.Finish();
    std::vector<Pile> hashes = hashes_.Finish();
    for (const auto& [destination, number] : numbers_) {
      all_.piles[destination] = std::move(piles[number]);
      if (number < hashes.size()) all_.key_hashes[destination] = std::move(hashes[number]);
    }
    return std::move(all_);
  }

 private:
  void FlushRejected() {
    all_.rejected.Add(scratch_, FinishRows(rejected_));
    rejected_ = RowBuilder(*RejectedSchema());
  }

  const Scratch& scratch_;
  Shuffle shuffle_;
  Shuffle hashes_;
  std::map<Destination, std::size_t> numbers_;
  ColumnBuilder rejected_ = RowBuilder(*RejectedSchema());
  StagedRows all_;
};

}  // namespace

StagedRows StageRows(const WriteContext& context, Operation operation,
                     std::span<const std::shared_ptr<const Source>> sources) {
  Stager stager(context, operation);
  Collector collector(context.scratch);
  Intake intake{stager.request(), [&](const arrow::RecordBatch& batch) -> std::function<void()> {
                  return [&collector, staged = stager.Stage(batch)]() mutable {
                    collector.Add(std::move(staged));
                  };
                }};
  intake.bytes_ahead = std::min(
      intake.bytes_ahead, context.scratch.work_bytes() * context.runtime().executor->threads());
  if (context.settings.sets_bad_rows_aside)
    intake.reject = [&](const RejectedRow& row) { collector.Reject(row); };
  ReadSources(context.runtime(), sources, intake);
  for (const std::string& name : stager.missing_columns()) {
    context.runtime().observer->Notice(
        std::format("the input has no column {}, so its rows get null there", Quote(name)));
  }
  return collector.Finish();
}

void RequireOrdering(const MergeRule& rule, const arrow::RecordBatch& keyed) {
  for (const std::string& field : rule.ordering_fields) {
    const ArrayPtr column = FindColumn(keyed, field);
    if (column->null_count() == 0) continue;
    const std::vector<bool> is_delete = DeleteFlags(rule, keyed);
    for (std::int64_t row = 0; row < keyed.num_rows(); ++row) {
      if (column->IsValid(row) || (!is_delete.empty() && is_delete[row])) continue;
      FailAtRow(row, "column {}: the ordering value of key {} is missing or null", Quote(field),
                Quote(FirstAsKeys(keyed)->GetView(row)));
    }
  }
}

ArrayPtr PathColumn(const RowPartitions& partitions) {
  ColumnBuilder paths(arrow::utf8());
  for (const std::uint32_t index : partitions.of_row) paths.AppendBytes(partitions.paths[index]);
  return paths.Finish();
}

SchemaPtr RejectedSchema() {
  arrow::FieldVector fields;
  for (const char* name : {"file", "place", "reason", "row"})
    fields.push_back(arrow::field(name, arrow::utf8()));
  return arrow::schema(std::move(fields));
}

void FailOnMissingColumn(std::string_view role, const std::string& path,
                         const arrow::Schema& present) {
  Fail(ErrorKind::kBadInput, "the {} column {} is missing.{}", role, Quote(path),
       Suggest(path, present.field_names()));
}

}  // namespace parka
