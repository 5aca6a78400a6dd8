// A list to which source files add themselves, so that no other file has to name them.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace numagauge {

// An `Entry` has a `name` and an `effort`. Entries live as long as the program.
template <typename Entry>
class Registry {
 public:
  using Describe = Entry();

  // Only NUMAGAUGE_REGISTER calls this.
  static void add(Describe* describe) { descriptions().push_back(describe); }

  // From the least effort to the most, whatever the order in which the linker put the files.
  static const std::vector<Entry>& all() {
    static const std::vector<Entry> entries = sorted_entries();
    return entries;
  }

  static std::vector<std::string> names() {
    std::vector<std::string> names;
    for (const Entry& entry : all()) names.push_back(entry.name);
    return names;
  }

  // Throws InputError, which calls the name an unknown `kind` and suggests the closest.
  static const Entry& named(std::string_view kind, std::string_view name) {
    const std::string meant = known_spelling(name, names());
    for (const Entry& entry : all()) {
      if (entry.name == meant) return entry;
    }
    throw InputError("{}", unknown_name(kind, name, names()));
  }

 private:
  static std::vector<Describe*>& descriptions() {
    static std::vector<Describe*> list;
    return list;
  }

  static std::vector<Entry> sorted_entries() {
    std::vector<Entry> entries;
    for (Describe* describe : descriptions()) entries.push_back(describe());
    std::sort(entries.begin(), entries.end(), [](const Entry& left, const Entry& right) {
      return std::tie(left.effort, left.name) < std::tie(right.effort, right.name);
    });
    return entries;
  }
};

}  // namespace numagauge

// Adds the entry that the function `describe` returns to the registry of its type.
//
// A constructor with a priority runs before every ordinary static initialiser, so those may read
// the registry, as the help texts of flags do. For the same reason `describe` must not use a global
// that is initialised at run time.
#define NUMAGAUGE_REGISTER(describe)                            \
  [[gnu::constructor(101)]] void register_##describe() {        \
    ::numagauge::Registry<decltype(describe())>::add(describe); \
  }                                                             \
  static_assert(true, "a semicolon follows the macro")
