#include "base/json_depth.hpp"

#include <cstdint>

#include "base/error.hpp"

namespace numagauge {

// The library's own callback knows the depth, but makes parsing a long array quadratic.
void check_json_depth(std::string_view text) {
  constexpr int kDeepest = 100;
  std::int64_t depth = 0;
  bool in_string = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    if (letter == '\\') ++index;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    if (letter == '[' || letter == '{') ++depth;
    if (letter == ']' || letter == '}') --depth;
    if (depth > kDeepest) {
      throw InputError(
          "its JSON is nested more than {} levels deep; restore the file as it was written",
          kDeepest);
    }
  }
}

}  // namespace numagauge
