#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "input/text_type.h"
#include "parka/input.h"
#include "schema/column_builder.h"

namespace parka {

// What 1.234 means when no flag says.
enum class PointRule : std::uint8_t {
  kAlways,     // A fraction, as in JSON and between commas. A decimal comma needs its flag.
  kByDefault,  // A fraction, unless the file shows decimal commas.
  kIfShown,    // Whatever the file shows.
};

// Reads the texts of a column that is not nested, however people spell its type.
class CellReader {
 public:
  // `find_habits` may be slow. It is called at most once, when a text can be read in two ways.
  CellReader(const InputOptions& options, PointRule points, std::function<Habits()> find_habits)
      : options_(options), points_(points), find_habits_(std::move(find_habits)) {}

  // Whether the text stands for null in that column.
  bool IsNull(std::string_view text, const ColumnBuilder& column) const;

  // Throws Error(kBadInput), having appended nothing, if the text does not fit. That is a
  // ColumnError, which names a flag, if the text is ambiguous.
  void Append(std::string_view text, ColumnBuilder& column);

 private:
  bool AppendNumber(std::string_view text, ColumnBuilder& column);
  bool AppendDate(std::string_view text, ColumnBuilder& column);
  bool AppendValue(std::string_view text, ColumnBuilder& column);
  const Habits& habits();

  const InputOptions& options_;
  PointRule points_;
  std::function<Habits()> find_habits_;
  std::optional<Habits> habits_;
};

[[noreturn]] void FailOnValue(std::string_view found, const ColumnBuilder& column);

}  // namespace parka
