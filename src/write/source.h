#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/batches.h"
#include "parka/runtime.h"

namespace parka {

class NameIndex;

// The size that a source aims for in a batch.
inline constexpr std::int64_t kBatchBytes = 16 << 20;

// What the table will use some columns for, which bears on how their text is best read.
struct TypeHints {
  std::vector<std::string> identifiers;  // Keys and partition values, whose spelling must survive.
  std::vector<std::string> ordering;
  SchemaPtr table;              // The columns that it has so far. Null for a new one.
  bool skips_bad_rows = false;  // Rows that cannot be parsed will be set aside.
};

// Whether one of the paths, as a user typed them, means that column.
bool NamesColumn(std::span<const std::string> paths, std::string_view column);

struct BadRow {
  std::int64_t row;  // From the start of its part.
  std::string reason;
  std::string json;  // Of a typed row.
};

struct ReadRequest {
  // Text is parsed into these types. Typed input keeps its own. Both get these names.
  SchemaPtr columns;

  // If not, a column that is neither in `columns` nor a meta column is an error.
  bool skips_other_columns = false;

  // Where each row names its columns, a missing one reads as null. But rows that lack one of
  // these come in batches that lack it too.
  std::vector<std::string> telling_columns;

  // If set, a row that cannot be read is left out and given to this: in order, and before any batch
  // with a later row.
  std::function<void(BadRow)> set_aside;

  // Sets the row aside, or else throws.
  void Refuse(BadRow bad) const;
};

struct RowOrigin {
  std::string place;  // Such as "row 7 (line 9)".
  std::string text;   // Empty unless the source is text.
};

// One file or stream of input, in parts that can be read side by side, and more than once.
// Failures throw Error(kBadInput). Those of Read() count rows from the start of the part, and leave
// it to the caller to say where that is.
class Source {
 public:
  virtual ~Source() = default;

  // Looks at every row if the input has no schema. A column with only nulls has the null type.
  // What the hints' table has comes with the table's spelling. From text it has the table's type
  // too, but that an int or long widens if a value needs it, and a struct gains fields.
  virtual SchemaPtr InferSchema(const TypeHints& hints, Executor& executor) const = 0;

  // Whether InferSchema() needs no look at the rows.
  virtual bool declares_types() const { return false; }

  virtual std::size_t parts() const = 0;

  // Roughly the memory that all of a part's batches take.
  virtual std::int64_t PartBytes(std::size_t part) const = 0;

  virtual void Read(std::size_t part, const ReadRequest& request,
                    const std::function<void(const BatchPtr&)>& take) const = 0;

  virtual std::string name() const = 0;

  // For rows of one part, in rising order. It may read the part again.
  virtual std::vector<RowOrigin> Locate(std::size_t part,
                                        std::span<const std::int64_t> rows) const = 0;
};

// Runs `work` on a part, and puts the file and row into any error.
void AtPart(const Source& source, std::size_t part, const std::function<void()>& work);

// For a source to call with each column it has; `names` indexes the request's. Returns the column's
// index in the request, or -1 if it is to be skipped.
int MatchColumn(const ReadRequest& request, const NameIndex& names, std::string_view name);

// These two take columns of any type. `rows` are in rising order.
std::string RowAsJson(const arrow::RecordBatch& batch, std::int64_t row);
BatchPtr WithoutRows(const arrow::RecordBatch& batch, std::span<const std::int64_t> rows);

}  // namespace parka
