#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codec/columnar_file.h"

// A large file ends with 29 bits of hash for each of its keys, sorted, and each with its row's
// position. A search reads one small block of them for each key, however large the file is.
//
// A block has 512 words. The low bits of one, as many as the file's number of rows needs, are a
// position, or all ones for none. The rest is what the print adds to the one before. After the
// blocks comes a directory, with each one's first print and its CRC-32.
namespace parka {

// In the footer: "OFFSET:BLOCKS:ROWS:CRC" of the directory. Another hash or layout must take
// another name.
inline constexpr const char* kKeyPrintsKey = "parka.key.prints.sorted";

inline constexpr std::int64_t kFewestPrintedKeys = 8192;

class KeyPrintsBuilder {
 public:
  // Starts with the keys of that file, unless it has no prints or they are damaged.
  bool Adopt(const ColumnarFile& file);

  // Of the next rows, as strings.
  void Add(const arrow::Array& keys);

  std::int64_t rows() const { return adopted_rows_ + std::ssize(added_); }

  struct Encoded {
    BufferPtr bytes;
    std::string description;  // For the footer.
  };
  // For that place in the file. Empty for too few keys, or too many.
  std::optional<Encoded> Finish(std::int64_t offset) const;

 private:
  BufferPtr adopted_;
  std::int64_t adopted_rows_ = 0;
  std::vector<std::uint32_t> added_;
};

struct KeyCandidate {
  std::int64_t position;
  std::uint32_t id;  // The place of the key among those sought.

  auto operator<=>(const KeyCandidate&) const = default;
};

// All rows with one of the keys, and a few others, in order. Empty if the file has no prints, or
// they are damaged. The keys themselves then have to be read.
std::optional<std::vector<KeyCandidate>> FindCandidates(const ColumnarFile& file,
                                                        std::span<const std::string_view> keys);

}  // namespace parka
