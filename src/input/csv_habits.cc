#include "input/csv_habits.h"

#include <optional>
#include <set>

#include <arrow/type.h>

namespace parka {
namespace {

template <typename Habit>
std::optional<Habit> TheOnly(const std::set<Habit>& habits) {
  return habits.size() == 1 ? std::optional(*habits.begin()) : std::nullopt;
}

}  // namespace

PointRule PointRuleFor(char delimiter) {
  if (delimiter == ',') return PointRule::kAlways;
  return delimiter == '\t' ? PointRule::kByDefault : PointRule::kIfShown;
}

std::vector<Habits> SettleHabits(std::span<const TextType> columns, PointRule points) {
  std::set<DecimalMark> marks;
  std::set<DateOrder> orders;
  for (const TextType& column : columns) {
    if (column.Choose()->id() == arrow::Type::STRING) continue;  // Its 1.5 may be a version.
    const Habits own = column.habits();
    if (own.decimal_mark) marks.insert(*own.decimal_mark);
    if (own.date_order) orders.insert(*own.date_order);
  }

  std::vector<Habits> settled;
  for (const TextType& column : columns) {
    Habits habits = column.habits();
    if (points == PointRule::kAlways) {
      // Between commas, "1,2" may as well be a list, so only points go without saying.
      const bool has_points =
          habits.decimal_mark == DecimalMark::kPoint || marks.contains(DecimalMark::kPoint);
      habits.decimal_mark = has_points ? std::optional(DecimalMark::kPoint) : std::nullopt;
    } else if (!habits.decimal_mark && !column.is_inconsistent()) {
      habits.decimal_mark = TheOnly(marks);
    }
    if (!habits.date_order && !column.is_inconsistent()) habits.date_order = TheOnly(orders);
    settled.push_back(habits);
  }
  return settled;
}

}  // namespace parka
