#include "base/numa_maps.hpp"

#include <fmt/format.h>

namespace numagauge {
namespace {

// The kernel writes a space, a tab, a newline and "=" as a backslash and three octal digits.
std::string unescaped_path(std::string text) {
  for (const char letter : {' ', '\t', '\n', '='}) {
    const std::string code = fmt::format("\\{:03o}", static_cast<int>(letter));
    for (std::size_t at = text.find(code); at != std::string::npos; at = text.find(code, at))
      text.replace(at, code.size(), 1, letter);
  }
  return text;
}

NumaMapsLine parse_numa_maps_line(const std::vector<std::string>& words) {
  NumaMapsLine line{.address = std::stoull(words[0], nullptr, 16), .policy = words[1]};
  // These two policies have a space in their names.
  const bool goes_on =
      words.size() > 2 && (line.policy == "weighted" || words[2].starts_with("(many)"));
  if (goes_on) line.policy += " " + words[2];
  Bytes page_size = 0;
  for (const std::string& word : words) {
    const std::string key = word.substr(0, word.find('='));
    const std::string value = word.substr(word.find('=') + 1);
    const std::uint64_t number = to_integer(value).value_or(0);
    const auto node = key.starts_with('N') ? to_integer(key.substr(1)) : std::nullopt;
    if (key == "file") line.file = unescaped_path(value);
    if (key == "huge") line.is_hugetlb = true;
    if (key == "anon") line.anonymous = number;
    if (key == "mapmax") line.most_mappers = number;
    if (key == "kernelpagesize_kB") page_size = number * kKiB;
    if (node) line.bytes[static_cast<int>(*node)] = number;
  }
  line.anonymous *= page_size;
  for (auto& [node, count] : line.bytes) count *= page_size;
  return line;
}

}  // namespace

std::vector<NumaMapsLine> parse_numa_maps(std::string_view text) {
  std::vector<NumaMapsLine> lines;
  for (const std::string& line : split(text, '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    if (words.size() >= 2) lines.push_back(parse_numa_maps_line(words));
  }
  return lines;
}

}  // namespace numagauge
