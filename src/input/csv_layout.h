#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "input/input_file.h"
#include "parka/input.h"

namespace parka {

// Where a CSV file's table is, and how its cells are parted.
struct CsvLayout {
  char delimiter = ',';
  bool is_padded = false;          // Spaces follow each delimiter.
  std::vector<std::string> names;  // As in the file. Empty for a column that should have no values.
  std::int64_t first_row = 0;      // In bytes.
};

// Goes by the first rows. Throws Error(kBadInput), naming a flag, where they leave it open.
CsvLayout FindCsvLayout(const InputFile& file, const InputOptions& options);

}  // namespace parka
