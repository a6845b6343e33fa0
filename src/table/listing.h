#pragma once

#include <string>
#include <vector>

#include "table/data_file.h"
#include "table/table_root.h"

namespace parka {

struct PartitionFiles {
  std::string partition;
  std::vector<DataFile> files;  // Committed or not.
};

PartitionFiles ListPartition(const TableRoot& table, const std::string& partition);

// Every folder that holds data files, sorted by path.
std::vector<PartitionFiles> ListTable(const TableRoot& table);

}  // namespace parka
