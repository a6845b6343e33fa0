#pragma once

#include <string>
#include <vector>

#include "table/snapshot.h"

namespace parka {

// The older slices that cleaning has removed. It goes by the files and not by the cleaner's
// results, which gets savepoints and every cleaning policy right.
class Retention {
 public:
  // Knows of the slices since `oldest`. `listing` is that of the whole table, and `timeline` must
  // outlive this object.
  Retention(const Timeline& timeline, const std::vector<PartitionFiles>& listing,
            const Horizon& oldest);

  // Throws Error(kBadInput), naming the oldest readable commit, if the table, or just the one
  // group, has lost a slice that it had at the horizon.
  void Require(const Horizon& horizon, const FileGroupId* group = nullptr) const;

 private:
  struct Gap {
    FileGroupId group;
    const Instant* from;  // Null if the slice is older than any horizon that is asked about.
    const Instant* until;
  };

  std::vector<Gap> gaps_;
};

}  // namespace parka
