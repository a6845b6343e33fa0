#pragma once

namespace parka {

inline constexpr int kMaxNesting = 64;      // Levels of structs, lists and maps.
inline constexpr int kMaxColumns = 50'000;  // Nested ones included.

}  // namespace parka
