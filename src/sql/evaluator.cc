#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "parka/runtime.h"
#include "parka/sql.h"
#include "schema/column_builder.h"
#include "schema/conform.h"
#include "schema/table_schema.h"
#include "sql/plan_conditions.h"
#include "sql/table_function.h"

namespace parka {
namespace {

// A database with one thread runs each query on the thread that asks, which is how its table
// function gets the batch.
thread_local BatchPtr current_rows;

constexpr const char* kRowColumn = "_parka_row";

BatchPtr WithRowNumbers(const arrow::RecordBatch& rows) {
  ColumnBuilder numbers(arrow::int32());
  for (std::int32_t row = 0; row < rows.num_rows(); ++row) numbers.AppendValue(row);
  return Check(rows.AddColumn(0, kRowColumn, numbers.Finish()));
}

// DuckDB only says which rows to keep, so the values and their types never pass through it.
class DuckDbFilter final : public RowFilter {
 public:
  DuckDbFilter(const std::string& sql, const SchemaPtr& columns)
      : offered_(
            AppendColumns(*columns, arrow::Schema({arrow::field(kRowColumn, arrow::int32())}))),
        query_(std::format("SELECT {} FROM table_rows() WHERE ({}\n)", kRowColumn, sql)),
        functions_(database_, 1,
                   {{.name = "table_rows",
                     .bind = [this](const CallArguments& /*none*/) { return Rows(); }}}) {
    if (!SplitSql(query_).statements.empty())
      Fail(ErrorKind::kBadInput, "a condition cannot hold a semicolon");
    // A run on no rows reports a faulty condition, and shows which columns DuckDB asks for.
    const duck::Owned connection = database_.Connect();
    Drain(RunStatement(database_, connection, query_).rows);
    used_ = KeepColumns(*columns, asked_for_);
    const std::vector<PlannedScan> scans = PlanScans(database_, connection, query_);
    const auto is_ours = [](const PlannedScan& scan) { return scan.function == "table_rows"; };
    if (std::ranges::count_if(scans, is_ours) == 1)
      condition_ = std::ranges::find_if(scans, is_ours)->condition(*columns);
  }

  const Condition& condition() const override { return condition_; }
  SchemaPtr columns() const override { return used_; }

  RowRuns Select(const BatchPtr& rows) const override {
    current_rows = WithRowNumbers(*rows);
    std::vector<bool> is_kept(rows->num_rows());
    // A subquery can change the order of the rows.
    for (const BatchPtr& batch : Drain(RunStatement(database_, database_.Connect(), query_).rows)) {
      const ColumnView numbers(*batch->column(0));
      for (std::int64_t i = 0; i < batch->num_rows(); ++i) is_kept.at(numbers.Integer(i)) = true;
    }
    current_rows = nullptr;
    RowRuns kept;
    for (std::uint32_t row = 0; row < is_kept.size(); ++row) {
      if (is_kept[row]) kept.Add({0, row});
    }
    return kept;
  }

 private:
  Relation Rows() {
    return {offered_, [this](const SchemaPtr& wanted) {
              if (used_) return StreamOf({Conform(*current_rows, wanted, Origin::kStored)});
              asked_for_.append_range(wanted->field_names());
              return StreamOf({});
            }};
  }

  SchemaPtr offered_;
  std::vector<std::string> asked_for_;
  SchemaPtr used_;
  std::string query_;
  Condition condition_;
  mutable Database database_{1};
  TableFunctions functions_;
};

class DuckDb final : public Evaluator {
 public:
  std::shared_ptr<const RowFilter> Compile(const std::string& sql,
                                           const SchemaPtr& columns) override {
    return std::make_shared<const DuckDbFilter>(sql, columns);
  }
};

}  // namespace

std::shared_ptr<Evaluator> DuckDbEvaluator() { return std::make_shared<DuckDb>(); }

}  // namespace parka
