// Reads a number from a program's output as a person would, or refuses it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace numagauge {

struct PrintedFigure {
  double value = 0;
  std::string unit;  // the word that follows it, if any
};

// The part of a line that an expression has picked. An end is open unless the expression itself
// went on beyond it; a number that crosses an open end is read whole.
struct PickedText {
  std::string_view line;
  std::size_t begin = 0;
  std::size_t end = 0;
  bool is_open_before = true;
  bool is_open_after = true;
};

// Its first number, or nothing if it has none. Throws Error if that could be read in two ways, as
// "1,234" and "1:30" can, or if it is NaN or has overflowed its field.
std::optional<PrintedFigure> read_number(const PickedText& picked);

// Whether two units measure the same thing at different scales, as "ms" and "s" do.
bool differ_in_scale(std::string_view unit, std::string_view other);

}  // namespace numagauge
