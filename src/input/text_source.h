#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "input/input_file.h"

namespace parka {

inline constexpr std::int64_t kMaxRowBytes = 64 << 20;

// What CSV and JSON Lines share: a file cut into blocks of whole rows.
class TextSource : public Source {
 public:
  std::size_t parts() const override { return bounds_.size() - 1; }
  std::string name() const override { return file_.name(); }
  std::string Locate(std::size_t part, std::int64_t row) const override;

 protected:
  explicit TextSource(InputFile file) : file_(std::move(file)) {}

  // `whole_rows` gives the length of the rows at the start of a text that end within it.
  void CutIntoParts(std::int64_t start,
                    const std::function<std::size_t(std::string_view)>& whole_rows);

  const InputFile& file() const { return file_; }
  std::string TextOf(std::size_t part) const;

  struct Skipped {
    std::int64_t rows;
    std::size_t bytes;
  };

  // Passes over up to that many rows at the start of a part's text.
  virtual Skipped SkipRows(std::string_view text, std::int64_t rows) const = 0;

 private:
  InputFile file_;
  std::vector<std::int64_t> bounds_;
};

}  // namespace parka
