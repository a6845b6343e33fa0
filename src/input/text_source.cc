#include "input/text_source.h"

#include <algorithm>
#include <limits>

#include "base/fail.h"

namespace parka {
namespace {

constexpr std::int64_t kPartBytes = 4 << 20;

}  // namespace

void TextSource::CutIntoParts(std::int64_t start,
                              const std::function<std::size_t(std::string_view)>& whole_rows) {
  bounds_ = {start};
  for (std::int64_t size = kPartBytes; bounds_.back() + size < file_.size();) {
    const auto length = static_cast<std::int64_t>(whole_rows(file_.Read(bounds_.back(), size)));
    if (length == 0 && size >= kMaxRowBytes) {
      Fail(ErrorKind::kBadInput, "the row at byte {} is longer than {} MiB", bounds_.back(),
           kMaxRowBytes >> 20);
    }
    if (length > 0) bounds_.push_back(bounds_.back() + length);
    size = length > 0 ? kPartBytes : 2 * size;
  }
  if (bounds_.back() < file_.size()) bounds_.push_back(file_.size());
}

std::string TextSource::TextOf(std::size_t part) const {
  return file_.Read(bounds_[part], bounds_[part + 1] - bounds_[part]);
}

std::string TextSource::Locate(std::size_t part, std::int64_t row) const {
  std::int64_t rows = 1 + row;
  std::int64_t line = 1 + std::ranges::count(file_.Read(0, bounds_[0]), '\n');
  for (std::size_t earlier = 0; earlier < part; ++earlier) {
    const std::string text = TextOf(earlier);
    rows += SkipRows(text, std::numeric_limits<std::int32_t>::max()).rows;
    line += std::ranges::count(text, '\n');
  }
  const std::string text = TextOf(part);
  const std::size_t start = text.find_first_not_of("\r\n", row > 0 ? SkipRows(text, row).bytes : 0);
  line += std::ranges::count(text.substr(0, start), '\n');
  return rows == line ? std::format("row {}", rows) : std::format("row {} (line {})", rows, line);
}

}  // namespace parka
