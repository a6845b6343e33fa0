#include "write/incoming.h"

#include <arrow/record_batch.h>

namespace parka {

std::vector<Versions> Incoming::VersionsOfAll(const MergeRule& rule,
                                              const std::vector<BatchPtr>& rows, bool are_deletes) {
  std::vector<Versions> versions;
  for (const BatchPtr& batch : rows) {
    versions.push_back(VersionsOf(rule, FirstAsKeys(*batch), *batch));
    if (are_deletes) versions.back().is_delete.assign(batch->num_rows(), true);
  }
  return versions;
}

}  // namespace parka
