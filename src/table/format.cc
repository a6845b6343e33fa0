#include "table/format.h"

#include "base/fail.h"

namespace parka {

Format FormatFor(int table_version) {
  if (table_version != 6 && table_version != 8 && table_version != 9) {
    Fail(ErrorKind::kUnsupported,
         "table version {} is not supported; Parka reads versions 6, 8 and 9", table_version);
  }
  return {.has_timeline_folder = table_version >= 8,
          .logs_named_by_slice = table_version < 8,
          .names_single_complex_key = table_version >= 9,
          .is_writable = table_version == 9};
}

}  // namespace parka
