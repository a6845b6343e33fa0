#pragma once

#include <span>
#include <vector>

#include "input/cell_reader.h"
#include "input/text_type.h"

namespace parka {

// Semicolons are what spreadsheets write where commas mark decimals.
PointRule PointRuleFor(char delimiter);

// Each column's habits: what its own values show, or else what the file's other columns agree on.
std::vector<Habits> SettleHabits(std::span<const TextType> columns, PointRule points);

}  // namespace parka
