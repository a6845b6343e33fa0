#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "write/write.h"

namespace parka {

struct HttpCallback {
  std::string url;
  std::vector<std::string> headers;  // NAME: VALUE
  std::int64_t timeout_seconds;
};

// Posts Hudi's message about a commit, once. Throws Error(kIo) with a reason that has neither the
// URL nor a header, since either may hold a secret.
void PostCommit(const HttpCallback& callback, const TableRoot& table, const Committed& committed);

}  // namespace parka
