#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/batches.h"
#include "parka/output.h"
#include "parka/table.h"

namespace parka::test {

using Lines = std::vector<std::string>;

// `rows` is a JSON array of arrays or objects.
BatchPtr BatchOf(const arrow::FieldVector& columns, std::string_view rows);
ArrayPtr ArrayOf(const TypePtr& type, std::string_view values);

std::string Format(const std::shared_ptr<arrow::RecordBatchReader>& rows, OutputFormat format);
std::string Format(const BatchPtr& rows, OutputFormat format);
Lines SortedLines(std::string_view text);

// As CSV without the header, sorted.
Lines RowsOf(const std::shared_ptr<arrow::RecordBatchReader>& rows);

// The message of the Error that `work` throws, which must be of that kind.
std::string ErrorOf(ErrorKind kind, const std::function<void()>& work);

}  // namespace parka::test
