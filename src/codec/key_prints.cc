#include "codec/key_prints.h"

#include <algorithm>
#include <array>
#include <bit>
#include <format>
#include <numeric>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/fail.h"
#include "base/text.h"
#include "codec/crc32.h"
#include "codec/flat_values.h"
#include "schema/column_builder.h"

namespace parka {
namespace {

// With so many, the step from one print to the next nearly always fits beside a position.
constexpr int kPrintBits = 29;
constexpr std::int64_t kMostPrintedKeys = 1 << 26;
constexpr std::int64_t kBlockWords = 512;
constexpr std::int64_t kPrintBlockBytes = 4 * kBlockWords;

std::uint32_t PrintOf(std::string_view key) {
  return XXH3_64bits(std::to_address(key.begin()), key.size()) >> (64 - kPrintBits);
}

struct Printed {
  std::uint32_t print;
  std::uint32_t number;
};

struct PrintBlock {
  std::uint32_t first_print;
  std::uint32_t crc;
};

void SortByPrint(std::vector<Printed>& items) {
  constexpr int kDigitBits = 10;
  constexpr std::uint32_t kDigitMask = (1 << kDigitBits) - 1;
  if (items.size() <= kDigitMask / 4) {
    std::ranges::sort(items, {}, &Printed::print);
    return;
  }
  std::vector<Printed> sorted(items.size());
  for (int shift = 0; shift < kPrintBits; shift += kDigitBits, items.swap(sorted)) {
    std::array<std::uint32_t, kDigitMask + 1> next = {};
    for (const Printed item : items) ++next[(item.print >> shift) & kDigitMask];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const Printed item : items) sorted[next[(item.print >> shift) & kDigitMask]++] = item;
  }
}

struct PrintLayout {
  explicit PrintLayout(std::int64_t rows)
      : position_bits(std::bit_width(static_cast<std::uint64_t>(rows))),
        no_position((1U << position_bits) - 1) {}

  int position_bits;
  std::uint32_t no_position;
};

std::string DescribePrints(std::int64_t offset, std::int64_t rows, std::string_view directory) {
  return std::format("{}:{}:{}:{}", offset, directory.size() / sizeof(PrintBlock), rows,
                     Crc32(directory));
}

class PrintWriter {
 public:
  explicit PrintWriter(std::int64_t rows) : rows_(rows), layout_(rows) {
    out_.Reserve(rows * 17 / 4);
  }

  void Append(Printed item) {
    const std::uint32_t longest_step = ~0U >> layout_.position_bits;
    while (item.print - last_ > longest_step) Put(last_ + longest_step, layout_.no_position);
    Put(item.print, item.number);
  }

  KeyPrintsBuilder::Encoded Finish(std::int64_t offset) {
    while (words_ > 0) Put(last_, layout_.no_position);
    const std::string description = DescribePrints(offset + out_.size(), rows_, directory_.view());
    out_.Append(directory_.view());
    return {out_.Finish(), description};
  }

 private:
  void Put(std::uint32_t print, std::uint32_t position) {
    block_[words_] = ((print - last_) << layout_.position_bits) | position;
    last_ = print;
    if (words_++ == 0) first_ = print;
    if (words_ < kBlockWords) return;
    const std::string_view bytes(reinterpret_cast<const char*>(block_.data()), kPrintBlockBytes);
    out_.Append(bytes);
    directory_.AppendValue(PrintBlock{first_, Crc32(bytes)});
    words_ = 0;
  }

  std::int64_t rows_;
  PrintLayout layout_;
  ByteSink out_;
  ByteSink directory_;
  std::array<std::uint32_t, kBlockWords> block_{};
  std::int64_t words_ = 0;
  std::uint32_t first_ = 0;
  std::uint32_t last_ = 0;
};

// A file's prints, as far as its directory tells of them.
struct StoredPrints {
  static std::optional<StoredPrints> Of(const ColumnarFile& file) {
    const std::optional<ParquetBytes> bytes = file.parquet();
    const std::string description(file.FooterValue(kKeyPrintsKey).value_or(""));
    const std::vector<std::string> parts = Split(description, ':');
    if (!bytes || parts.size() != 4 || file.row_groups().empty()) return std::nullopt;
    const std::int64_t rows = file.row_groups().back().end;
    const std::int64_t end = ParseNumber<std::int64_t>(parts[0]).value_or(0);
    const std::int64_t blocks = ParseNumber<std::int64_t>(parts[1]).value_or(0);
    if (rows < 1 || rows > kMostPrintedKeys || blocks < 1 || blocks > end / kPrintBlockBytes ||
        end > Check(bytes->file->GetSize()))
      return std::nullopt;
    const std::int64_t size = blocks * std::int64_t{sizeof(PrintBlock)};
    const BufferPtr directory = Check(bytes->file->ReadAt(end, size, /*allow_short_read=*/true));
    if (DescribePrints(end, rows, std::string_view(*directory)) != description) return std::nullopt;
    StoredPrints stored{bytes->file, rows, end - (blocks * kPrintBlockBytes),
                        std::vector<PrintBlock>(blocks)};
    std::memcpy(stored.blocks.data(), directory->data(), size);
    return stored;
  }

  // Null if they are damaged.
  BufferPtr Read(const arrow::io::ReadRange& whole_blocks) const {
    BufferPtr bytes = Check(file->ReadAt(whole_blocks.offset, whole_blocks.length));
    const PrintBlock* block = &blocks[BlockAt(whole_blocks.offset)];
    for (std::int64_t at = 0; at < bytes->size(); at += kPrintBlockBytes, ++block) {
      if (Crc32(std::string_view(*bytes).substr(at, kPrintBlockBytes)) != block->crc)
        return nullptr;
    }
    return bytes;
  }

  std::int64_t BlockAt(std::int64_t place) const { return (place - offset) / kPrintBlockBytes; }

  // Of the blocks that may have these prints. Equal ones can fill several.
  std::vector<arrow::io::ReadRange> RangesFor(std::span<const Printed> sought) const {
    constexpr std::int64_t kLargestHole = 2 * kPrintBlockBytes;
    constexpr std::int64_t kLongestRange = 128 * kPrintBlockBytes;
    std::vector<arrow::io::ReadRange> ranges;
    auto next = sought.begin();
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      while (next != sought.end() && next->print < blocks[i].first_print) ++next;
      if (next == sought.end()) break;
      if (i + 1 < blocks.size() && next->print > blocks[i + 1].first_print) continue;
      const std::int64_t place = offset + (static_cast<std::int64_t>(i) * kPrintBlockBytes);
      if (ranges.empty() || ranges.back().length >= kLongestRange ||
          place > ranges.back().offset + ranges.back().length + kLargestHole)
        ranges.push_back({place, 0});
      ranges.back().length = place + kPrintBlockBytes - ranges.back().offset;
    }
    return ranges;
  }

  arrow::io::RandomAccessFile* file;
  std::int64_t rows;
  std::int64_t offset;
  std::vector<PrintBlock> blocks;
};

// Walks both in step. `sought` ends with a print that is larger than any.
void Intersect(std::string_view words, std::uint32_t first_print, std::int64_t rows,
               std::span<const Printed> sought, std::vector<KeyCandidate>& found) {
  const PrintLayout layout(rows);
  const Printed* next = &*std::ranges::lower_bound(sought, first_print, {}, &Printed::print);
  std::uint64_t print =
      first_print - (LoadAs<std::uint32_t>(&words.front()) >> layout.position_bits);
  for (std::size_t at = 0; at < words.size(); at += 4) {
    const auto word = LoadAs<std::uint32_t>(words.data() + at);
    print = static_cast<std::uint32_t>(print + (word >> layout.position_bits));
    if (print < next->print) continue;
    if (print >= sought.back().print) return;
    while (next->print < print) ++next;
    const std::int64_t position = word & layout.no_position;
    for (const Printed* same = next; same->print == print && position < rows; ++same)
      found.push_back({position, same->number});
  }
}

}  // namespace

bool KeyPrintsBuilder::Adopt(const ColumnarFile& file) {
  const std::optional<StoredPrints> stored = StoredPrints::Of(file);
  if (stored)
    adopted_ = stored->Read({stored->offset, std::ssize(stored->blocks) * kPrintBlockBytes});
  if (adopted_) adopted_rows_ = stored->rows;
  return adopted_ != nullptr;
}

void KeyPrintsBuilder::Add(const arrow::Array& keys) {
  const FlatValues<std::string_view> values(keys);
  for (std::int64_t row = 0, count = keys.length(); row < count; ++row)
    added_.push_back(PrintOf(values[row]));
}

std::optional<KeyPrintsBuilder::Encoded> KeyPrintsBuilder::Finish(std::int64_t offset) const {
  if (rows() < kFewestPrintedKeys || rows() > kMostPrintedKeys) return std::nullopt;
  PrintWriter out(rows());
  const PrintLayout old_layout(adopted_rows_);
  std::string_view old = adopted_ ? std::string_view(*adopted_) : "";
  std::uint32_t old_print = 0;
  const auto copy_up_to = [&](std::uint32_t last_print) {
    for (; !old.empty(); old.remove_prefix(4)) {
      const auto word = LoadAs<std::uint32_t>(&old.front());
      const std::uint32_t print = old_print + (word >> old_layout.position_bits);
      if (print > last_print) return;
      old_print = print;
      const std::uint32_t position = word & old_layout.no_position;
      if (position < adopted_rows_) out.Append({print, position});
    }
  };

  // Many prints are sorted a part at a time, which takes less memory and stays in the caches.
  const int part_bits = std::min(3, std::bit_width(added_.size() >> 18));
  std::vector<Printed> part;
  for (std::uint32_t top = 0; top < 1U << part_bits; ++top) {
    const auto is_in_part = [&](std::uint32_t print) {
      return print >> (kPrintBits - part_bits) == top;
    };
    part.resize(std::ranges::count_if(added_, is_in_part) + 1);
    Printed* next = part.data();
    for (auto position = static_cast<std::uint32_t>(adopted_rows_);
         const std::uint32_t print : added_) {
      *next = {print, position++};
      next += static_cast<int>(is_in_part(print));
    }
    part.pop_back();
    SortByPrint(part);
    for (const Printed item : part) {
      copy_up_to(item.print);
      out.Append(item);
    }
  }
  copy_up_to(~0U);
  return out.Finish(offset);
}

std::optional<std::vector<KeyCandidate>> FindCandidates(const ColumnarFile& file,
                                                        std::span<const std::string_view> keys) {
  const std::optional<StoredPrints> stored = StoredPrints::Of(file);
  if (!stored) return std::nullopt;
  std::vector<Printed> sought;
  sought.reserve(keys.size() + 1);
  for (std::uint32_t id = 0; id < keys.size(); ++id) sought.push_back({PrintOf(keys[id]), id});
  SortByPrint(sought);
  const std::vector<arrow::io::ReadRange> ranges = stored->RangesFor(sought);
  Check(stored->file->WillNeed(ranges));

  sought.push_back({~0U, 0});
  std::vector<KeyCandidate> found;
  for (const arrow::io::ReadRange& range : ranges) {
    const BufferPtr words = stored->Read(range);
    if (!words) return std::nullopt;
    Intersect(std::string_view(*words), stored->blocks[stored->BlockAt(range.offset)].first_print,
              stored->rows, sought, found);
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace parka
