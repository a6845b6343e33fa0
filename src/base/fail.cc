#include "base/fail.h"

#include <memory>
#include <new>

#include <arrow/util/io_util.h>

namespace parka {
namespace {

struct KindDetail final : arrow::StatusDetail {
  explicit KindDetail(ErrorKind error_kind) : kind(error_kind) {}
  const char* type_id() const override { return "parka::Error"; }
  std::string ToString() const override { return "from Parka"; }

  ErrorKind kind;
};

}  // namespace

void Throw(ErrorKind kind, std::optional<std::int64_t> row, std::string_view format,
           std::format_args args) {
  throw Error(kind, std::vformat(format, args), row);
}

arrow::Status ToStatus(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  const ErrorKind kind = ours != nullptr ? ours->kind() : ErrorKind::kInternal;
  const auto code =
      kind == ErrorKind::kIo ? arrow::StatusCode::IOError : arrow::StatusCode::Invalid;
  return {code, error.what(), std::make_shared<KindDetail>(kind)};
}

void ThrowStatus(const arrow::Status& status) {
  if (const auto* detail = dynamic_cast<const KindDetail*>(status.detail().get())) {
    throw Error(detail->kind, status.message());
  }
  // Arrow also calls damaged data an IOError, so only an errno shows that the system failed.
  if (const int code = arrow::internal::ErrnoFromStatus(status)) {
    Fail(ErrorKind::kIo, "{}: {}", status.message(), std::generic_category().message(code));
  }
  throw Error(ErrorKind::kInternal, status.message());
}

void RethrowNaming(std::string_view file, ErrorKind kind) {
  try {
    throw;
  } catch (const Error& error) {
    const bool keeps_kind =
        error.kind() == ErrorKind::kIo || error.kind() == ErrorKind::kUnsupported;
    if (std::string_view(error.what()).contains(file)) throw;
    Fail(keeps_kind ? error.kind() : kind, "{}: {}", file, error.what());
  } catch (const std::exception& error) {
    Fail(kind, "{}: {}", file, error.what());
  }
}

}  // namespace parka
