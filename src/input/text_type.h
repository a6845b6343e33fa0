#pragma once

#include <cstdint>
#include <string_view>

#include "base/batches.h"

namespace parka {

// Finds the type that holds every one of a column's texts without loss.
class TextType {
 public:
  void Add(std::string_view text);
  void Add(const TextType& other) { candidates_ &= other.candidates_; }

  // The null type if nothing was added. An identifier is never a float or a timestamp, since two
  // spellings of one value, such as 1.1 and 1.10, would then be one key.
  TypePtr Choose(bool is_identifier = false) const;

 private:
  std::uint8_t candidates_ = 0xFF;
};

}  // namespace parka
