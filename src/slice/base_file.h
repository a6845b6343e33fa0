#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "codec/columnar_file.h"
#include "slice/file_adapter.h"
#include "slice/key_filter.h"

namespace parka {

// A base file, read with the columns and types of a snapshot. Thread-safe.
class BaseFile {
 public:
  // `snapshot` must outlive it.
  BaseFile(const Snapshot& snapshot, const std::string& partition, const DataFile& file);

  const std::string& path() const { return path_; }
  const std::vector<RowRange>& row_groups() const { return file_->row_groups(); }
  std::int64_t rows() const { return row_groups().empty() ? 0 : row_groups().back().end; }

  std::vector<BatchPtr> Read(const RowRange& rows, const SchemaPtr& columns) const;

  // See ColumnarFile::Pick().
  BatchPtr Pick(int row_group, std::span<const std::int64_t> positions,
                const SchemaPtr& columns) const;

  // With the columns that it was written with.
  const ColumnarFile& stored() const { return *file_; }

  std::optional<Zones> ZonesOf(int row_group, const arrow::Field& column, Grain grain) const;

  KeyFilter key_filter() const { return KeyFilter::InFooter(*file_); }

 private:
  void RequireColumnsOf(const CommitMetadata& commit, const Snapshot& snapshot) const;
  std::string path_;
  FileAdapter adapter_;
  std::unique_ptr<ColumnarFile> file_;
};

}  // namespace parka
