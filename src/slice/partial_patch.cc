#include <algorithm>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "schema/column_builder.h"
#include "slice/patch.h"

namespace parka {
namespace {

// A row put together from several: each column comes from one of them, or from none.
struct Composite {
  Version version;
  std::vector<std::optional<RowRef>> sources;
};

class Composer {
 public:
  Composer(const Snapshot& snapshot, const MergeRule& rule, const SliceLog& log, SchemaPtr columns)
      : schema_(*snapshot.schema()), rule_(rule), log_(log), columns_(std::move(columns)) {
    for (const BatchPtr& batch : log.rows()) AddBatch(batch);
  }

  std::uint32_t AddBatch(const BatchPtr& batch) {
    batches_.push_back(batch);
    views_.push_back(batch ? ViewColumns(*batch) : std::vector<ColumnView>());
    return static_cast<std::uint32_t>(batches_.size() - 1);
  }

  Composite RowAt(RowRef ref, const Version& version) const {
    Composite row{version};
    for (int column = 0; column < columns_->num_fields() && !version.is_delete; ++column) {
      const bool is_set = ref.batch >= log_.rows().size() || log_.Sets(ref.batch, column);
      row.sources.push_back(is_set ? std::optional(ref) : std::nullopt);
    }
    return row;
  }

  Composite Merge(Composite older, Composite newer) const {
    const bool is_late = !Replaces(newer.version, older.version);
    if (is_late) std::swap(older, newer);
    if (older.version.is_delete) return newer;
    for (int column = 0; column < std::ssize(newer.sources); ++column) {
      const bool takes_stamp =
          is_late && rule_.stamps_with_later && IsMetaColumn(columns_->field(column)->name());
      if (older.sources[column] && (takes_stamp || IsOpen(newer.sources[column], column)))
        newer.sources[column] = older.sources[column];
    }
    return newer;
  }

  // Returns where the row will be in the batch that Finish() gives.
  RowRef Emit(Composite row) {
    emitted_.push_back(std::move(row));
    return {0, static_cast<std::uint32_t>(emitted_.size() - 1)};
  }

  BatchPtr Finish() const {
    ColumnBuilder rows = RowBuilder(*columns_);
    for (const Composite& row : emitted_) {
      for (std::size_t column = 0; column < row.sources.size(); ++column) {
        if (const std::optional<RowRef>& source = row.sources[column]) {
          rows.children()[column].AppendRows(views_[source->batch][column], source->row, 1);
        } else {
          rows.children()[column].AppendNull();
        }
      }
      rows.CloseStruct();
    }
    return FinishRows(rows);
  }

 private:
  // Whether the winner leaves this column to the loser.
  bool IsOpen(const std::optional<RowRef>& source, int column) const {
    return !source || rule_.LeavesOpen(views_[source->batch][column], source->row, schema_,
                                       columns_->field(column)->name());
  }

  const TableSchema& schema_;
  const MergeRule& rule_;
  const SliceLog& log_;
  SchemaPtr columns_;
  std::vector<BatchPtr> batches_;
  std::vector<std::vector<ColumnView>> views_;
  std::vector<Composite> emitted_;
};

std::vector<Composite> FoldLog(const SliceLog& log, const Composer& composer) {
  std::vector<Composite> folded;
  for (std::uint32_t batch = 0; batch < log.versions().size(); ++batch) {
    const Versions& versions = log.versions()[batch];
    for (const KeyIndex::Hit hit : log.fold().index().Find(*versions.keys)) {
      Composite row = composer.RowAt({batch, hit.row}, versions[hit.row]);
      if (hit.id == folded.size()) {
        folded.push_back(std::move(row));
      } else {
        folded[hit.id] = composer.Merge(std::move(folded[hit.id]), std::move(row));
      }
    }
  }
  return folded;
}

// The matched rows of the base file, in the order of the matches.
std::vector<BatchPtr> ReadMatchedRows(const BaseFile& file, const BaseMatches& base,
                                      const SchemaPtr& columns) {
  std::vector<BatchPtr> matched;
  auto match = base.matches.begin();
  for (const RowRange& group : file.row_groups()) {
    if (match == base.matches.end() || match->position >= group.end) continue;
    std::int64_t position = group.begin;
    for (const BatchPtr& batch : file.Read(group, columns)) {
      std::vector<std::int32_t> rows;
      for (; match != base.matches.end() && match->position < position + batch->num_rows();
           ++match) {
        rows.push_back(static_cast<std::int32_t>(match->position - position));
      }
      matched.push_back(TakeRows(*batch, rows));
      position += batch->num_rows();
    }
  }
  return matched;
}

}  // namespace

Patch PatchPartialRows(const Snapshot& snapshot, const MergeRule& rule, const SliceLog& log,
                       const BaseFile* file, const BaseMatches& base, const SchemaPtr& columns) {
  Composer composer(snapshot, rule, log, columns);
  const std::vector<Composite> folded = FoldLog(log, composer);
  std::vector<bool> in_base(folded.size());

  Patch patch;
  auto match = base.matches.begin();
  for (const BatchPtr& batch :
       file != nullptr ? ReadMatchedRows(*file, base, columns) : std::vector<BatchPtr>()) {
    for (RowRef ref{composer.AddBatch(batch), 0}; ref.row < batch->num_rows(); ++ref.row, ++match) {
      in_base[match->id] = true;
      Composite merged = composer.Merge(composer.RowAt(ref, match->version), folded[match->id]);
      patch.edits.push_back({match->position});
      if (!merged.version.is_delete)
        patch.edits.back().replacement = composer.Emit(std::move(merged));
    }
  }
  for (std::size_t id = 0; id < folded.size(); ++id) {
    if (!in_base[id] && !folded[id].version.is_delete) patch.added.Add(composer.Emit(folded[id]));
  }
  patch.rows = {composer.Finish()};
  return patch;
}

}  // namespace parka
