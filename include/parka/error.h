#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace parka {

enum class ErrorKind : std::uint8_t {
  kBadInput,     // The caller's arguments or rows are wrong. Nothing has changed.
  kUnsupported,  // The table uses something that Parka does not have.
  kCorrupt,      // A file of the table is damaged or missing.
  kIo,           // The store failed.
  kInternal,     // A fault in Parka.
};

// The one exception type that Parka throws.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::optional<std::int64_t> row = {})
      : std::runtime_error(message), kind_(kind), row_(row) {}

  ErrorKind kind() const { return kind_; }

  // The offending row's index in the batch at hand, until a caller that knows where the batch
  // came from moves it into the message.
  std::optional<std::int64_t> row() const { return row_; }

 private:
  ErrorKind kind_;
  std::optional<std::int64_t> row_;
};

}  // namespace parka
