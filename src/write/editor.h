#pragma once

#include <functional>

#include "slice/slice_reader.h"
#include "write/task.h"

namespace parka {

// How a task's data changes the rows of its slice. All rows that come out of it are stamped.
struct Editor {
  // For each stored batch in turn. The positions are rows of that batch.
  std::function<Patch(const BatchPtr& stored)> edits;

  // Afterwards, the rows that have replaced none.
  std::function<BatchStream()> added;
};

using StampRows = std::function<BatchPtr(const BatchPtr&)>;

// The arguments must outlive the result.
Editor MakeEditor(const WriteContext& context, const WriteTask& task, const TaskData& data,
                  const SliceReader& stored, const StampRows& stamp);

}  // namespace parka
