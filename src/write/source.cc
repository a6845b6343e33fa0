#include "write/source.h"

#include <set>

#include <arrow/type.h>

#include "base/fail.h"
#include "base/text.h"
#include "schema/limits.h"
#include "schema/table_schema.h"

namespace parka {

void AtPart(const Source& source, std::size_t part, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    const std::optional<std::int64_t> row = error.row();
    Fail(error.kind() == ErrorKind::kIo ? ErrorKind::kIo : ErrorKind::kBadInput, "{}{}: {}",
         source.name(), row ? ", " + source.Locate(part, *row) : "", error.what());
  } catch (const std::exception& error) {
    Fail(ErrorKind::kBadInput, "{}: {}", source.name(), error.what());
  }
}

void RequireDistinctNames(const std::vector<std::string>& columns) {
  if (columns.size() > kMaxColumns)
    Fail(ErrorKind::kBadInput, "there are more than {} columns", kMaxColumns);
  std::set<std::string_view> seen;
  for (const std::string& name : columns) {
    if (!seen.insert(name).second)
      Fail(ErrorKind::kBadInput, "two columns are named {}", Quote(name));
  }
}

int MatchColumn(const ReadRequest& request, const std::string& name) {
  const int index = request.columns->GetFieldIndex(name);
  // Skipping a column that was meant to narrow a delete would widen it.
  const auto is_meant = [&](const auto& field) { return Lower(field->name()) == Lower(name); };
  if (index < 0 && !IsMetaColumn(name) &&
      (!request.skips_other_columns || std::ranges::any_of(request.columns->fields(), is_meant))) {
    Fail(ErrorKind::kBadInput, "the table has no column {}.{}", Quote(name),
         Suggest(name, request.columns->field_names()));
  }
  return index;
}

}  // namespace parka
