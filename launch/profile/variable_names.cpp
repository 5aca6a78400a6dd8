#include "launch/profile/variable_names.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"

namespace numagauge::profiling {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// Fortran joins a structure and its member with %.
bool is_part_of_name(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '%';
}

// "double *grid->u " gives "grid->u".
std::string name_at_end(std::string_view text) {
  text = trim(text);
  std::size_t start = text.size();
  while (start > 0) {
    const std::string_view before = text.substr(0, start);
    if (before.ends_with("->")) {
      start -= 2;
    } else if (before.ends_with('.') || is_part_of_name(before.back())) {
      --start;
    } else {
      break;
    }
  }
  return std::string(text.substr(start));
}

// Splits at the commas outside brackets, and stops at a bracket that closes the whole.
std::vector<std::string_view> listed_items(std::string_view text) {
  std::vector<std::string_view> items;
  int depth = 0;
  std::size_t start = 0;
  std::size_t at = 0;
  for (; at < text.size() && depth >= 0 && text[at] != ';'; ++at) {
    if (std::string_view("([{").find(text[at]) != kNowhere) ++depth;
    if (std::string_view(")]}").find(text[at]) != kNowhere) --depth;
    if (text[at] != ',' || depth > 0) continue;
    items.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  items.push_back(text.substr(start, at - start));
  return items;
}

std::vector<std::string> fortran_names(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view item : listed_items(list)) {
    const std::size_t end = item.find_first_of("(=");
    if (end != kNowhere && item[end] == '(') names.push_back(name_at_end(item.substr(0, end)));
  }
  return names;
}

// One of `T* u = ...`, `vector<T> u(n)` and `u.resize(n)`; or `u(n)` later in a declaration.
std::string name_in_item(std::string_view item, bool is_later) {
  const std::size_t end = item.find_first_of("=({[");
  if (end == kNowhere) return "";
  std::string name = name_at_end(item.substr(0, end));
  const bool is_assigned = item[end] == '=' || (item[end] == '[' && item.find('=') != kNowhere);
  if (is_assigned) return name;
  for (const std::string_view method :
       {".resize", ".reserve", ".assign", ".push_back", ".emplace_back"}) {
    if (name.ends_with(method)) return name.substr(0, name.size() - method.size());
  }
  const bool follows_a_type = trim(item.substr(0, end)).size() > name.size();
  return item[end] != '[' && name != "if" && (follows_a_type || is_later) ? name : "";
}

}  // namespace

std::vector<std::string> names_allocated_by(std::string_view line) {
  line = trim(line);
  const std::string lower = lower_case(line);
  if (lower.starts_with("allocate") && lower.find(';') == kNowhere)
    return fortran_names(line.substr(line.find('(') + 1));
  if (lower.starts_with("return")) return {};
  if (line.find("posix_memalign") != kNowhere && line.find('&') != kNowhere) {
    const std::string_view target = line.substr(line.find('&'));
    return {name_at_end(target.substr(0, target.find_first_of(",)[")))};
  }
  std::vector<std::string> names;
  for (const std::string_view item : listed_items(line)) {
    const std::string name = name_in_item(item, !names.empty());
    if (!name.empty()) names.push_back(name);
  }
  return names;
}

std::vector<std::string> names_allocated_at(const SourceLine& source) {
  if (source.line < 1) return {};
  try {
    const std::vector<std::string> lines = split(read_input(source.file), '\n');
    if (source.line > std::ssize(lines)) return {};
    return names_allocated_by(lines[source.line - 1]);
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace numagauge::profiling
