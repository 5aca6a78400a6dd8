// One line for the user.
#pragma once

#include <array>
#include <cstddef>

namespace numagauge::preload {

// It starts with "numagauge: ". What does not fit is cut off.
class Message {
 public:
  Message() { add("numagauge: "); }

  [[gnu::format(printf, 2, 3)]] void add(const char* format, ...);
  // Writes it to standard error, but only if that is still the file which `exec` was started with:
  // the program may have reused the descriptor for its data, or be reading a child's errors.
  void print();

 private:
  std::array<char, 640> text_{};
  std::size_t length_ = 0;
};

}  // namespace numagauge::preload
