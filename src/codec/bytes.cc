#include "codec/bytes.h"

#include "base/fail.h"

namespace parka {

void FailOnBytes(std::string_view problem) { Fail(ErrorKind::kCorrupt, "{}", problem); }

}  // namespace parka
