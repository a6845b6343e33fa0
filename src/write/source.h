#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/batches.h"
#include "parka/runtime.h"

namespace parka {

// What the table will use some columns for, which bears on how their text is best read.
struct TypeHints {
  std::vector<std::string> identifiers;  // Keys and partition values, whose spelling must survive.
  std::vector<std::string> ordering;
  SchemaPtr table;  // The columns that it has so far. Null for a new one.
};

struct ReadRequest {
  // Text is parsed into these types. Typed input keeps its own.
  SchemaPtr columns;

  // If not, a column that is neither in `columns` nor a meta column is an error.
  bool skips_other_columns = false;

  // Where each row names its columns, a missing one reads as null. But rows that lack one of
  // these come in batches that lack it too.
  std::vector<std::string> telling_columns;
};

// One file or stream of input, in parts that can be read side by side, and more than once.
// Failures throw Error(kBadInput). Those of Read() count rows from the start of the part, and leave
// it to the caller to say where that is.
class Source {
 public:
  virtual ~Source() = default;

  // Looks at every row if the input has no schema. A column with only nulls has the null type.
  virtual SchemaPtr InferSchema(const TypeHints& hints, Executor& executor) const = 0;

  // Whether InferSchema() needs no look at the rows.
  virtual bool declares_types() const { return false; }

  virtual std::size_t parts() const = 0;
  virtual void Read(std::size_t part, const ReadRequest& request,
                    const std::function<void(const BatchPtr&)>& take) const = 0;

  virtual std::string name() const = 0;

  // Such as "line 7". May be slow.
  virtual std::string Locate(std::size_t part, std::int64_t row) const = 0;
};

// Runs `work` on a part, and puts the file and row into any error.
void AtPart(const Source& source, std::size_t part, const std::function<void()>& work);

void RequireDistinctNames(const std::vector<std::string>& columns);

// For a source to call with each column it has. Returns the column's index in the request, or -1
// if it is to be skipped.
int MatchColumn(const ReadRequest& request, const std::string& name);

}  // namespace parka
