#pragma once

#include <format>
#include <string_view>
#include <utility>

#include <arrow/result.h>

#include "parka/error.h"

namespace parka {

[[noreturn]] void Throw(ErrorKind kind, std::optional<std::int64_t> row, std::string_view format,
                        std::format_args args);

template <typename... Args>
[[noreturn]] void Fail(ErrorKind kind, std::format_string<const Args&...> format,
                       const Args&... args) {
  Throw(kind, std::nullopt, format.get(), std::make_format_args(args...));
}

// Bad input in one row of the batch at hand.
template <typename... Args>
[[noreturn]] void FailAtRow(std::int64_t row, std::format_string<const Args&...> format,
                            const Args&... args) {
  Throw(ErrorKind::kBadInput, row, format.get(), std::make_format_args(args...));
}

// An Error keeps its kind on the way through Arrow, from ToStatus() to Check().
arrow::Status ToStatus(const std::exception& error);
[[noreturn]] void ThrowStatus(const arrow::Status& status);

inline void Check(const arrow::Status& status) {
  if (!status.ok()) ThrowStatus(status);
}

template <typename T>
T Check(arrow::Result<T> result) {
  Check(result.status());
  return std::move(result).ValueUnsafe();
}

// Call while handling an exception.
[[noreturn]] void RethrowNaming(std::string_view file, ErrorKind kind);

// Runs `decode` on bytes of `file`. Whatever goes wrong names the file, and counts as `kind`
// unless it is a failure of the store or an unsupported feature.
template <typename Decode>
auto Decoding(std::string_view file, ErrorKind kind, const Decode& decode) -> decltype(decode()) {
  try {
    return decode();
  } catch (const std::exception&) {
    RethrowNaming(file, kind);
  }
}

}  // namespace parka
