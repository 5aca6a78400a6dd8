// The names that users type for the values of an enumeration.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace numagauge {

// The enumerators must count from zero, in the order of `names`.
template <typename Enum>
struct Names {
  std::string kind;  // what a message calls these, such as "binding"
  std::vector<std::string> names;

  const std::string& operator()(Enum value) const {
    return names.at(static_cast<std::size_t>(value));
  }

  // Throws InputError, with the nearest name, if `text` is none of the names.
  Enum parse(std::string_view text) const {
    const std::string name = known_spelling(text, names);
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (names[index] == name) return static_cast<Enum>(index);
    }
    throw InputError("{}", unknown_name(kind, text, names));
  }
};

}  // namespace numagauge
