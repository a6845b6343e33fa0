#include "scan/slice_diff.h"

#include <array>
#include <unordered_map>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "codec/avro_rows.h"
#include "merge/key_index.h"
#include "schema/conform.h"
#include "slice/file_adapter.h"

namespace parka {
namespace {

constexpr std::int64_t kBatchRows = 8 << 10;

// Bytes that are equal exactly for a row and its copy. The file name changes with each copy, and
// some releases number the rows anew.
KeysPtr Identities(const TableSchema& schema, const arrow::RecordBatch& rows, Identity identity) {
  AvroType record{.kind = AvroType::Kind::kRecord};
  std::vector<ColumnView> columns;
  for (int i = 0; i < rows.num_columns(); ++i) {
    const std::string& name = rows.column_name(i);
    if (name == kFileNameColumn || name == kSequenceColumn) continue;
    if (identity == Identity::kKeyAndCommitTime && !IsMetaColumn(name)) continue;
    record.children.push_back(schema.stored_avro.children[i]);
    columns.emplace_back(*rows.column(i));
  }
  ColumnBuilder identities(arrow::utf8());
  ByteSink bytes;
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    bytes.Clear();
    EncodeAvroRow(record, columns, row, bytes);
    identities.AppendBytes(bytes.view());
  }
  return std::static_pointer_cast<arrow::StringArray>(identities.Finish());
}

// The rows of each side that the other lacks. A row may occur several times.
std::array<std::vector<RowRef>, 2> Unmatched(
    const TableSchema& schema, const std::array<const std::vector<BatchPtr>*, 2>& sides,
    Identity identity) {
  std::vector<KeysPtr> identities;
  KeyIndex index;
  std::array<std::vector<std::uint32_t>, 2> ids;
  const bool compares = !sides[0]->empty() && !sides[1]->empty();
  std::vector<std::int32_t> surplus;  // Of the second side, by id.
  for (int side = 0; side < 2 && compares; ++side) {
    for (const BatchPtr& batch : *sides[side]) {
      ids[side].resize(ids[side].size() + batch->num_rows());
      index.Insert(*identities.emplace_back(Identities(schema, *batch, identity)), 0,
                   std::span(ids[side]).last(batch->num_rows()));
    }
    surplus.resize(index.size());
    for (const std::uint32_t id : ids[side]) surplus[id] += side == 0 ? -1 : 1;
  }

  std::array<std::vector<RowRef>, 2> unmatched;
  for (int side = 0; side < 2; ++side) {
    const int sign = side == 0 ? -1 : 1;
    auto id = ids[side].begin();
    for (RowRef ref{0, 0}; ref.batch < sides[side]->size(); ++ref.batch) {
      for (ref.row = 0; ref.row < (*sides[side])[ref.batch]->num_rows(); ++ref.row) {
        if (compares && surplus[*id++] * sign <= 0) continue;
        if (compares) surplus[*std::prev(id)] -= sign;
        unmatched[side].push_back(ref);
      }
    }
  }
  return unmatched;
}

// One side's keys and images.
class Side {
 public:
  Side(const TableConfig& config, const std::vector<BatchPtr>& batches, const SchemaPtr& image) {
    for (const BatchPtr& batch : batches) {
      keys_.push_back(KeysOf(config, *batch));
      images_.push_back(Conform(*batch, image, Origin::kStored));
      views_.push_back(ViewColumns(*images_.back()));
    }
  }

  std::string_view Key(RowRef ref) const { return keys_[ref.batch]->GetView(ref.row); }

  void AppendImage(const std::optional<RowRef>& ref, ColumnBuilder& column) const {
    if (!ref) {
      column.AppendNull();
      return;
    }
    for (std::size_t i = 0; i < column.children().size(); ++i)
      column.children()[i].AppendRows(views_[ref->batch][i], ref->row, 1);
    column.CloseStruct();
  }

 private:
  std::vector<KeysPtr> keys_;
  std::vector<BatchPtr> images_;
  std::vector<std::vector<ColumnView>> views_;
};

}  // namespace

SchemaPtr CdcSchema(const arrow::Schema& image) {
  const TypePtr row = arrow::struct_(image.fields());
  return arrow::schema({arrow::field("op", arrow::utf8()), arrow::field("ts_ms", arrow::utf8()),
                        arrow::field("before", row), arrow::field("after", row)});
}

std::vector<BatchPtr> DiffRows(const Snapshot& snapshot, const std::vector<BatchPtr>& before,
                               const std::vector<BatchPtr>& after, const std::string& time,
                               const SchemaPtr& image, Identity identity) {
  const auto [gone, come] = Unmatched(*snapshot.schema(), {&before, &after}, identity);
  const Side old_side(snapshot.table().config, before, image);
  const Side new_side(snapshot.table().config, after, image);

  const SchemaPtr schema = CdcSchema(*image);
  std::vector<BatchPtr> batches;
  ColumnBuilder rows = RowBuilder(*schema);
  const auto flush = [&] {
    if (rows.length() > 0) batches.push_back(FinishRows(rows));
    rows = RowBuilder(*schema);
  };
  const auto emit = [&](std::string_view op, const std::optional<RowRef>& was,
                        const std::optional<RowRef>& is) {
    rows.children()[0].AppendBytes(op);
    rows.children()[1].AppendBytes(time);
    old_side.AppendImage(was, rows.children()[2]);
    new_side.AppendImage(is, rows.children()[3]);
    rows.CloseStruct();
    if (rows.length() == kBatchRows) flush();
  };

  std::unordered_multimap<std::string_view, std::size_t> arrivals;
  for (std::size_t i = 0; i < come.size() && !gone.empty(); ++i)
    arrivals.emplace(new_side.Key(come[i]), i);
  std::vector<std::optional<RowRef>> replaced(come.size());
  // Deletes come first, so that one for a duplicate key does not undo the update of its twin.
  for (const RowRef ref : gone) {
    const auto arrival = arrivals.find(old_side.Key(ref));
    if (arrival == arrivals.end()) {
      emit("d", ref, std::nullopt);
    } else {
      replaced[arrival->second] = ref;
      arrivals.erase(arrival);
    }
  }
  for (std::size_t i = 0; i < come.size(); ++i) emit(replaced[i] ? "u" : "i", replaced[i], come[i]);
  flush();
  return batches;
}

}  // namespace parka
