#include "write/row_edit.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "base/text.h"
#include "schema/column_names.h"
#include "schema/conform.h"
#include "slice/meta_columns.h"
#include "write/staging.h"

namespace parka {
namespace {

bool Overlap(const std::string& one, const std::string& other) {
  return (one + ".").starts_with(other + ".") || (other + ".").starts_with(one + ".");
}

void ResolveTargets(const WriteContext& context, std::vector<Assignment>& assignments) {
  const arrow::Schema& columns = *context.schema().user;
  std::vector<std::string> fixed = context.table().config.keys.key_fields;
  fixed.append_range(context.table().config.keys.partition_fields);
  std::vector<std::string> assigned;
  for (Assignment& assignment : assignments) {
    const std::string& path = assignment.column = ResolveColumnPath(columns, assignment.column);
    const auto overlaps = [&](const std::string& other) { return Overlap(path, other); };
    if (!FindField(columns, path))
      Fail(ErrorKind::kBadInput, "the table has no column {}.{}", Quote(path),
           Suggest(path, columns.field_names()));
    if (std::ranges::any_of(fixed, overlaps))
      Fail(ErrorKind::kBadInput,
           "column {} holds the key or partition, and cannot be set; upsert the new rows and "
           "delete the old",
           Quote(path));
    if (std::ranges::any_of(assigned, overlaps))
      Fail(ErrorKind::kBadInput, "column {} is set twice", Quote(path));
    assigned.push_back(path);
  }
}

}  // namespace

RowEdit::RowEdit(const WriteContext& context, const std::string& where,
                 std::vector<Assignment> assignments)
    : context_(context) {
  if (Trim(where).empty())
    Fail(ErrorKind::kBadInput, "the condition is empty; for every row, give 'true'");
  Evaluator& evaluator = *context.runtime().evaluator;
  filter_ = evaluator.Compile(where, context.schema().stored);
  ResolveTargets(context, assignments);
  if (!assignments.empty())
    assign_ = evaluator.CompileAssignments(assignments, StampedSchema(context.schema()));
}

SchemaPtr RowEdit::Columns(const arrow::Schema& first) const {
  const SchemaPtr filtered = AppendColumns(first, *filter_->columns());
  return deletes() ? filtered : AppendColumns(*filtered, *StampedSchema(context_.schema()));
}

Patch RowEdit::Apply(const BatchPtr& stored) const {
  const RowRuns matched = stored->num_rows() > 0 ? filter_->Select(stored) : RowRuns();
  Patch patch;
  for (const RowRuns::Run& run : matched.runs()) {
    for (std::uint32_t row = run.first.row; row < run.first.row + run.count; ++row) {
      patch.edits.push_back(
          {row, deletes()
                    ? std::nullopt
                    : std::optional(RowRef{0, static_cast<std::uint32_t>(patch.edits.size())})});
    }
  }
  if (!deletes() && matched.rows() > 0)
    patch.rows = {Assign(Gather(stored->schema(), {&stored, 1}, matched))};
  return patch;
}

BatchPtr RowEdit::Assign(const BatchPtr& matched) const {
  const SchemaPtr columns = KeyedSchema(context_.schema());
  BatchPtr rows = Conform(*matched, columns, Origin::kStored);
  const BatchPtr values = assign_(matched);
  try {
    const BatchPtr fitted =
        Conform(*values, KeepColumns(*columns, values->schema()->field_names()), Origin::kInput);
    for (int i = 0; i < fitted->num_columns(); ++i) {
      rows = Check(rows->SetColumn(columns->GetFieldIndex(fitted->column_name(i)),
                                   fitted->schema()->field(i), fitted->column(i)));
    }
    const std::vector<bool> is_delete = DeleteFlags(context_.rule, *rows);
    if (const auto flagged = std::ranges::find(is_delete, true); flagged != is_delete.end()) {
      FailAtRow(flagged - is_delete.begin(),
                "the new values mark the row as deleted; use `delete --where` for that");
    }
    RequireOrdering(context_.rule, *rows);
  } catch (const Error& error) {
    Fail(error.kind(), "the row with key {}: {}",
         Quote(FirstAsKeys(*rows)->GetView(error.row().value_or(0))), error.what());
  }
  return rows;
}

}  // namespace parka
