#include "scan/pruner.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "scan/implied_keys.h"
#include "schema/value_parse.h"
#include "slice/base_matches.h"

namespace parka {
namespace {

using Kind = Condition::Kind;
using ZonesFor = std::function<std::optional<Zones>(const Condition& leaf)>;

bool IsEmpty(const RowRange& range) { return range.begin >= range.end; }

RowRange Hull(const RowRange& a, const RowRange& b) {
  if (IsEmpty(a) || IsEmpty(b)) return IsEmpty(a) ? b : a;
  return {a.row_group, std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

// In SQL a NaN is greater than every number, and statistics do not show whether there is one.
bool MayCompare(Kind kind, const OrderingValue& value, const OrderingValue& min,
                const OrderingValue& max, bool may_have_nan) {
  if (!min.present || !max.present) return true;
  switch (kind) {
    case Kind::kEqual:
      return min <= value && value <= max;
    case Kind::kLess:
      return min < value;
    case Kind::kLessOrEqual:
      return min <= value;
    case Kind::kGreater:
      return may_have_nan || max > value;
    case Kind::kGreaterOrEqual:
      return may_have_nan || max >= value;
    default:
      return may_have_nan || min != value || max != value;
  }
}

// Bounds tell nothing about a NaN, and SQL takes -0.0 for 0.0 where ordering values do not.
bool IsComparable(const arrow::Array& value) {
  const ColumnView view(value);
  if (!arrow::is_floating(view.id())) return true;
  const double number =
      view.id() == arrow::Type::FLOAT ? view.Value<float>(0) : view.Value<double>(0);
  return number != 0 && !std::isnan(number);
}

RowRange MatchLeaf(const Condition& leaf, const Zones& zones) {
  const OrderingColumn min({&zones.min, 1});
  const OrderingColumn max({&zones.max, 1});
  const OrderingColumn value({&leaf.value, leaf.value ? 1U : 0U});
  const bool is_float = arrow::is_floating(zones.min->type_id());
  RowRange hull;
  for (std::int64_t zone = 0; zone < std::ssize(zones.rows); ++zone) {
    const bool may_match =
        leaf.kind == Kind::kIsNull
            ? zones.may_have_null[zone]
            : zones.may_have_value[zone] &&
                  (!leaf.value || MayCompare(leaf.kind, value[0], min[zone], max[zone], is_float));
    if (may_match) hull = Hull(hull, zones.rows[zone]);
  }
  return hull;
}

// The narrowest range within `rows` that holds all those which may meet the condition.
RowRange Narrow(const Condition& condition, RowRange rows, const ZonesFor& zones_for) {
  if (condition.kind == Kind::kUnknown || IsEmpty(rows)) return rows;
  if (condition.kind == Kind::kAnd) {
    for (const Condition& child : condition.children) rows = Narrow(child, rows, zones_for);
    return rows;
  }
  if (condition.kind == Kind::kOr) {
    RowRange hull;
    for (const Condition& child : condition.children)
      hull = Hull(hull, Narrow(child, rows, zones_for));
    return hull;
  }
  const std::optional<Zones> zones = zones_for(condition);
  if (!zones) return rows;
  const RowRange matched = MatchLeaf(condition, *zones);
  return {rows.row_group, std::max(rows.begin, matched.begin), std::min(rows.end, matched.end)};
}

// Each value as a zone of its own.
Zones ZonesOfValues(const ArrayPtr& values) {
  Zones zones{.min = values, .max = values};
  for (std::int64_t row = 0; row < values->length(); ++row) {
    zones.rows.push_back({0, row, row + 1});
    zones.may_have_null.push_back(values->IsNull(row));
    zones.may_have_value.push_back(values->IsValid(row));
  }
  return zones;
}

void CollectColumns(const Condition& condition, std::set<std::string>& columns) {
  if (!condition.column.empty()) columns.insert(condition.column);
  for (const Condition& child : condition.children) CollectColumns(child, columns);
}

Condition WithoutUnusableLeaves(Condition condition, const arrow::Schema& stored) {
  for (Condition& child : condition.children)
    child = WithoutUnusableLeaves(std::move(child), stored);
  if (condition.column.empty()) return condition;
  const auto field = stored.GetFieldByName(condition.column);
  const bool is_plain =
      field && field->type()->num_fields() == 0 && field->type()->id() != arrow::Type::NA;
  const bool is_usable =
      is_plain && (!condition.value || (condition.value->type()->Equals(field->type()) &&
                                        IsComparable(*condition.value)));
  return is_usable ? condition : Condition();
}

}  // namespace

Pruner::Pruner(const Snapshot& snapshot, Condition condition)
    : snapshot_(snapshot),
      condition_(snapshot.schema()
                     ? WithoutUnusableLeaves(std::move(condition), *snapshot.schema()->stored)
                     : Condition()),
      keys_(ImpliedKeys(snapshot.table().config, condition_)) {
  if (keys_) key_index_.Insert(*keys_);
  CollectColumns(condition_, stats_columns_);
  const TableConfig& config = snapshot.table().config;
  for (const std::string& field :
       config.PathsHoldValues() ? config.keys.partition_fields : std::vector<std::string>())
    stats_columns_.erase(field);
}

bool Pruner::MayWant(
    const std::function<std::optional<Zones>(const std::string&)>& zones_of) const {
  return !IsEmpty(
      Narrow(condition_, {0, 0, 1}, [&](const Condition& leaf) { return zones_of(leaf.column); }));
}

bool Pruner::MayWantPartition(const std::string& partition) const {
  return !IsEmpty(Narrow(condition_, {0, 0, 1},
                         [&](const Condition& leaf) { return PartitionZone(partition, leaf); }));
}

std::optional<Zones> Pruner::PartitionZone(const std::string& partition,
                                           const Condition& leaf) const {
  const TableConfig& config = snapshot_.table().config;
  const TypePtr type = snapshot_.schema()->stored->GetFieldByName(leaf.column)->type();
  const auto field = std::ranges::find(config.keys.partition_fields, leaf.column);
  const auto values = PartitionValues(config.keys, partition);
  // Writers disagree on how to spell the other types in a path.
  const bool is_text = type->id() == arrow::Type::STRING;
  const bool is_spelt_one_way = is_text || arrow::is_integer(type->id()) ||
                                type->id() == arrow::Type::DATE32 ||
                                type->id() == arrow::Type::BOOL;
  if (field == config.keys.partition_fields.end() || values.empty() || !is_spelt_one_way ||
      !config.PathsHoldValues())
    return std::nullopt;

  // The default partition holds the empty string too, and a path drops some unescaped slashes.
  const std::optional<std::string>& text = values[field - config.keys.partition_fields.begin()];
  const bool may_lose_slash = is_text && leaf.value && !config.keys.escapes_partitions &&
                              ColumnView(*leaf.value).Bytes(0).contains('/');
  ColumnBuilder value(type);
  if (!text) value.AppendNull();
  if (may_lose_slash || (text ? !AppendParsed(*text, value) : is_text)) return std::nullopt;
  return ZonesOfValues(value.Finish());
}

std::vector<RowRange> Pruner::BaseRanges(const BaseFile& file) const {
  std::vector<RowRange> ranges = keys_ ? RangesOfKeys(file) : file.row_groups();
  for (RowRange& range : ranges) {
    for (const Grain grain : {Grain::kRowGroup, Grain::kPage}) {
      // Several leaves, as those of a long IN list, often name one column.
      std::map<std::string, std::optional<Zones>> known;
      range = Narrow(condition_, range, [&](const Condition& leaf) {
        if (!known.contains(leaf.column)) {
          known[leaf.column] = file.ZonesOf(
              range.row_group, *snapshot_.schema()->stored->GetFieldByName(leaf.column), grain);
        }
        return known.at(leaf.column);
      });
    }
  }
  std::erase_if(ranges, IsEmpty);
  return ranges;
}

std::vector<RowRange> Pruner::RangesOfKeys(const BaseFile& file) const {
  const BaseMatches found = MatchBaseFile(snapshot_, MergeRule(), file, key_index_);
  std::vector<RowRange> ranges(file.row_groups().size());
  std::size_t group = 0;
  for (const BaseMatches::Match& match : found.matches) {
    while (match.position >= file.row_groups()[group].end) ++group;
    ranges[group] =
        Hull(ranges[group], {static_cast<int>(group), match.position, match.position + 1});
  }
  return ranges;
}

bool Pruner::MayWantAny(const arrow::RecordBatch& rows) const {
  if (keys_) return !key_index_.Find(*KeysOf(snapshot_.table().config, rows)).empty();
  // Going through the rows for each leaf of a long list would cost more than it could save.
  int leaves_left = 16;
  return !IsEmpty(Narrow(condition_, {0, 0, rows.num_rows()}, [&](const Condition& leaf) {
    const ArrayPtr column = rows.GetColumnByName(leaf.column);
    return column && leaves_left-- > 0 ? std::optional(ZonesOfValues(column)) : std::nullopt;
  }));
}

}  // namespace parka
