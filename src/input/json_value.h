#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "schema/column_builder.h"
#include "write/source.h"

namespace parka {

// The text given to these classes must be followed in memory by this many readable bytes.
inline constexpr std::size_t kJsonPadding = 64;

// Appends JSON objects as rows. Throws Error(kBadInput), naming the column.
class JsonRowParser {
 public:
  explicit JsonRowParser(const ReadRequest& request);
  ~JsonRowParser();

  void Append(std::string_view json);

  // Whether the last row named that column of the request.
  bool LastRowHad(int column) const;

  BatchPtr Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Finds the columns and types of JSON objects. A value's first type stands, so that loading can
// name the row that disagrees.
class JsonTypeFinder {
 public:
  JsonTypeFinder();
  ~JsonTypeFinder();

  void Add(std::string_view json);

  // Strings stay strings, except timestamps in an ordering column, which would sort wrongly as
  // text.
  TypePtr RowType(const TypeHints& hints) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// One value of a nested column, as a CSV cell holds it. Needs no padding.
void AppendJsonText(std::string_view json, ColumnBuilder& column);

[[noreturn]] void FailOnValue(std::string_view found, const ColumnBuilder& column);

}  // namespace parka
