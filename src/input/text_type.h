#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/batches.h"
#include "parka/input.h"

namespace parka {

// How a column or a file writes numbers and dates, where its values show that.
struct Habits {
  std::optional<DecimalMark> decimal_mark;
  std::optional<DateOrder> date_order;
};

// Such as NA or NULL, which stand for null where a column is not text.
bool IsNullWord(std::string_view text);

// Finds the type that holds every one of a column's texts without loss.
class TextType {
 public:
  void Add(std::string_view text, const InputOptions& options);
  void Add(const TextType& other);

  // Only as programs write numbers, as in JSON.
  void AddPlainNumber(std::string_view text);

  // What the values that can be read only one way agree on.
  Habits habits() const;
  bool is_inconsistent() const;

  // Whether some value is not as programs write it.
  bool is_respelt() const;

  // The null type if nothing but nulls was added. An identifier is never a float or a timestamp,
  // since two spellings of one value, such as 1.1 and 1.10, would then be one key. Without a
  // `mark`, either will do.
  TypePtr Choose(std::optional<DecimalMark> mark = {}, bool is_identifier = false) const;

  // A table's type, or a wider one if it is an integer and some number needs that.
  TypePtr Widen(const TypePtr& type, std::optional<DecimalMark> mark = {},
                bool is_identifier = false) const;

 private:
  // Each text is read in two ways: with decimal points and the day first, and with decimal commas
  // and the month first. A text is a number or a date, so the two questions do not meet.
  struct Way {
    std::uint8_t candidates = 0xFF;
    std::uint8_t seen = 0;
  };

  bool AddPlain(std::string_view text);
  bool AddNumber(std::string_view text, std::optional<DecimalMark> given);
  bool AddDate(std::string_view text, std::optional<DateOrder> given);
  const Way& NumberWay(std::optional<DecimalMark> mark) const;

  std::array<Way, 2> ways_;
  std::uint8_t seen_ = 0;
  std::uint8_t words_in_a_row_ = 0;
};

}  // namespace parka
