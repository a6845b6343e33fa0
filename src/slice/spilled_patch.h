#pragma once

#include <map>
#include <span>

#include "slice/patch.h"
#include "spill/pile.h"

namespace parka {

// A patch too large for memory. It is put together a few keys at a time, and applied a part of the
// file at a time.
class SpilledPatch {
 public:
  SpilledPatch(Scratch scratch, SchemaPtr columns)
      : scratch_(std::move(scratch)), columns_(std::move(columns)) {}

  // The replacements are among `rows`, whose first columns are the patch's.
  void Add(std::size_t part, std::span<const Patch::Edit> edits, std::span<const BatchPtr> rows);

  // Thread-safe.
  Patch Load(std::size_t part) const;

 private:
  struct Part {
    Pile replacements;
    Pile edits;  // A position, and the number of a replacement or null.
  };

  Scratch scratch_;
  SchemaPtr columns_;
  std::map<std::size_t, Part> parts_;
};

}  // namespace parka
