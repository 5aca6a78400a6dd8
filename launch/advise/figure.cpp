#include "launch/advise/figure.hpp"

#include <algorithm>
#include <fstream>
#include <regex>

#include "base/error.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

// std::regex recurses on each character, so a longer line could overflow the stack.
constexpr std::size_t kLongestLine = 4096;

std::regex compile_pattern(const std::string& pattern) {
  try {
    return std::regex(pattern);
  } catch (const std::regex_error& error) {
    throw InputError(
        "--metric: '{}' is no regular expression ({}); write it like 'Rate: ([0-9.]+)'", pattern,
        error.what());
  }
}

}  // namespace

void check_figure_pattern(const std::string& pattern) { compile_pattern(pattern); }

std::optional<double> find_figure(const std::string& path, const std::string& pattern) {
  static const std::regex kNumber(R"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)");
  const std::regex wanted = compile_pattern(pattern);
  std::optional<double> figure;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    line.resize(std::min(line.size(), kLongestLine));
    std::smatch match;
    if (!std::regex_search(line, match, wanted)) continue;
    const bool has_group = match.size() > 1;
    const std::string text = has_group ? match.str(1) : match.str();
    std::smatch number;
    if (std::regex_search(text, number, kNumber)) figure = to_number(number.str());
  }
  return figure;
}

}  // namespace numagauge
