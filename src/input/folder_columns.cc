#include "input/folder_columns.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "base/text.h"
#include "input/cell_reader.h"
#include "schema/column_names.h"

namespace parka {
namespace {

class FolderSource final : public Source {
 public:
  struct Column {
    FolderValue value;
    TextType type;
  };

  FolderSource(SourcePtr file, std::vector<Column> columns, InputOptions options)
      : file_(std::move(file)), columns_(std::move(columns)), options_(std::move(options)) {}

  bool declares_types() const override { return file_->declares_types(); }
  std::size_t parts() const override { return file_->parts(); }
  std::int64_t PartBytes(std::size_t part) const override { return file_->PartBytes(part); }
  std::string name() const override { return file_->name(); }
  std::vector<RowOrigin> Locate(std::size_t part,
                                std::span<const std::int64_t> rows) const override {
    return file_->Locate(part, rows);
  }

  SchemaPtr InferSchema(const TypeHints& hints, Executor& executor) const override {
    arrow::FieldVector fields = file_->InferSchema(hints, executor)->fields();
    const NameIndex own(fields);
    const NameIndex table(hints.table ? hints.table->fields() : arrow::FieldVector());
    for (const auto& [value, type] : columns_) {
      if (own.Find(value.column) >= 0) continue;
      const int index = table.Find(value.column);
      const auto known = index < 0 ? nullptr : hints.table->field(index);
      fields.push_back(known
                           ? known->WithType(type.Widen(known->type(), {}, /*is_identifier=*/true))
                           : arrow::field(value.column, type.Choose({}, /*is_identifier=*/true)));
    }
    return arrow::schema(std::move(fields));
  }

  void Read(std::size_t part, const ReadRequest& request,
            const std::function<void(const BatchPtr&)>& take) const override {
    const NameIndex names(request.columns->fields());
    ReadRequest telling = request;
    std::vector<std::pair<std::shared_ptr<arrow::Field>, const Column*>> wanted;
    for (const Column& column : columns_) {
      const int index = MatchColumn(request, names, column.value.column);
      if (index < 0) continue;
      wanted.emplace_back(request.columns->field(index), &column);
      telling.telling_columns.push_back(wanted.back().first->name());
    }
    file_->Read(part, telling, [&](BatchPtr batch) {
      for (const auto& [field, column] : wanted) {
        if (batch->schema()->GetFieldIndex(field->name()) >= 0) continue;
        batch = Check(batch->AddColumn(batch->num_columns(), field,
                                       Repeat(*column, field->type(), batch->num_rows())));
      }
      take(batch);
    });
  }

 private:
  ArrayPtr Repeat(const Column& column, const TypePtr& type, std::int64_t rows) const {
    if (!column.value.text) return Check(arrow::MakeArrayOfNull(type, rows));
    ColumnBuilder one(type);
    try {
      CellReader(options_, PointRule::kAlways, [&] {
        return Habits{.date_order = column.type.habits().date_order};
      }).Append(*column.value.text, one);
    } catch (const Error& error) {
      Fail(ErrorKind::kBadInput, "column {}, from the folder's name: {}",
           Quote(column.value.column), error.what());
    }
    return Check(arrow::MakeArrayFromScalar(*Check(one.Finish()->GetScalar(0)), rows));
  }

  SourcePtr file_;
  std::vector<Column> columns_;
  InputOptions options_;
};

}  // namespace

FolderColumnSet::FolderColumnSet(std::span<const ListedFile> files, InputOptions options)
    : options_(std::move(options)) {
  for (const ListedFile& file : files) {
    for (const FolderValue& value : file.folder_values) {
      const auto [entry, is_new] = types_.try_emplace(ComparableName(value.column));
      if (is_new) names_.push_back(value.column);
      if (value.text) entry->second.Add(*value.text, options_);
    }
  }
}

SourcePtr FolderColumnSet::AddTo(SourcePtr source, const ListedFile& file) const {
  if (file.folder_values.empty()) return source;
  std::vector<FolderSource::Column> columns;
  for (const FolderValue& value : file.folder_values)
    columns.push_back({value, types_.at(ComparableName(value.column))});
  return std::make_shared<FolderSource>(std::move(source), std::move(columns), options_);
}

}  // namespace parka
