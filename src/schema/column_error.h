#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "parka/error.h"

namespace parka {

// Bad input that shows in one row but is the fault of a whole column, so that setting the row aside
// would only hide it. It becomes a plain Error once its file and row are named.
class ColumnError : public Error {
 public:
  explicit ColumnError(const std::string& message, std::optional<std::int64_t> row = {})
      : Error(ErrorKind::kBadInput, message, row) {}
};

inline bool IsColumnError(const Error& error) {
  return dynamic_cast<const ColumnError*>(&error) != nullptr;
}

// Throws the same sort of error as `cause`, with another message and row.
[[noreturn]] inline void ThrowLike(const Error& cause, const std::string& message,
                                   std::optional<std::int64_t> row = {}) {
  if (IsColumnError(cause)) throw ColumnError(message, row);
  throw Error(cause.kind() == ErrorKind::kIo ? ErrorKind::kIo : ErrorKind::kBadInput, message, row);
}

}  // namespace parka
