#pragma once

#include <string_view>

namespace parka {

inline constexpr int kNewestTableVersion = 9;

// How each table version behaves. Only FormatFor() sees the number; other code asks for a
// behaviour. Decoders go by each file instead, because an upgraded table still holds old ones.
struct Format {
  bool has_timeline_folder;  // If not, instants lie in .hoodie itself, and the archive is a log.
  bool logs_named_by_slice;  // If not, a log has its own commit's time, and no other's blocks.
  bool names_single_complex_key;  // If not, it depends on the release that wrote the table.
  bool is_writable;
};

// Throws Error(kUnsupported), naming the version, unless it is 6, 8 or 9.
Format FormatFor(int table_version);

}  // namespace parka
