#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <arrow/type_fwd.h>

namespace parka {

// The name that a table gives to a column or field of the input. Each run of characters that Avro
// forbids becomes _, and so does the place before a leading digit. Characters of scripts other than
// Latin become their code points, as in u540D, or all such names would be the same.
std::string ToColumnName(std::string_view name);

// The schema's own spelling of a column, or of a dotted path into structs. If none matches, the
// argument.
std::string ResolveColumnPath(const arrow::Schema& schema, std::string_view dotted_path);

// Equal for two names, or two paths, that mean the same column.
std::string ComparableName(std::string_view name);

// ToColumnName() of each. Throws Error(kBadInput) if there are too many, or two are the same.
std::vector<std::string> ToColumnNames(std::span<const std::string> names);

[[noreturn]] void FailOnNameClash(std::string_view first, std::string_view second);

// Finds fields by the names that input has for them.
class NameIndex {
 public:
  explicit NameIndex(const arrow::FieldVector& fields);

  // -1 if there is none. The same spelling wins over another letter case.
  int Find(std::string_view name) const;

 private:
  std::unordered_map<std::string, int> exact_;
  std::unordered_map<std::string, int> comparable_;
};

}  // namespace parka
