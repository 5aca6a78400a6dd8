#include "harness/plan/axes.hpp"

#include <fmt/ranges.h>

namespace numagauge {

namespace {

Size parse_shape(std::string_view text, const std::vector<std::string>& sides) {
  constexpr std::int64_t kLongestSide = 2'000'000'000;
  // No processor addresses more, and products of up to this cannot overflow.
  constexpr double kMostElements = 0x1p48;
  Size size;
  double elements = 1;
  for (const std::string& side : sides) {
    size.shape.push_back(parse_integer(side, 1, kLongestSide));
    elements *= static_cast<double>(size.shape.back());
  }
  if (elements > kMostElements)
    throw InputError("{} is more than any memory holds; choose a smaller size", text);
  return size;
}

std::string show_size(const Size& size) {
  if (size.shape.empty()) return exact_size(size.bytes);
  return fmt::format("{}", fmt::join(size.shape, "x"));
}

}  // namespace

Axis<Size> size_axis(std::size_t dimensions, const std::string& help) {
  const auto parse = [dimensions](std::string_view text, const Mapping& /*mapping*/) -> Size {
    const std::vector<std::string> sides = split(lower_case(text), 'x');
    if (sides.size() == 1) return {parse_size(text)};
    if (sides.size() == dimensions) return parse_shape(text, sides);
    const std::string_view shape = dimensions == 2 ? "4096x4096" : "256x256x256";
    throw InputError("'{}' is not a size here; give bytes, like 64MiB{}", text,
                     dimensions < 2 ? "" : fmt::format(", or a shape, like {}", shape));
  };
  return {{axis_name::kSize, help, Flag::Form::list, AxisRole::scale}, parse, show_size};
}

Axis<int> threads_axis() {
  Axis<int> axis = integer_axis(axis_name::kThreads,
                                "number of threads (one for each core), or sweep: from one to all",
                                1, kMostThreads);
  axis.parse = [number = axis.parse](std::string_view text, const Mapping& mapping) {
    return lower_case(text) == "sweep" ? kSweep : number(text, mapping);
  };
  return axis;
}

std::vector<int> sweep_up_to(int most) {
  std::set<int> counts{most};
  for (int count = 1; count < most; count *= 2)
    counts.insert({count, std::min(most, count + count / 2)});
  return {counts.begin(), counts.end()};
}

std::vector<int> thread_counts(Request& request, const std::vector<int>& defaults) {
  std::vector<int> counts;
  for (const int asked : request.values(kThreads, defaults)) {
    std::vector<int> meant{asked};
    if (asked == kSweep) meant = sweep_up_to(request.mapping.layout().cores());
    for (const int count : meant) {
      if (std::find(counts.begin(), counts.end(), count) == counts.end()) counts.push_back(count);
    }
  }
  return counts;
}

Bytes shrink_to(Bytes limit, Bytes wanted, std::vector<std::string>& notes) {
  Bytes size = wanted;
  while (size > limit && size > kMiB) size = round_up(size / 2, 64 * kKiB);
  const std::string note = fmt::format(
      "the default size shrank from {} to {} to fit the free memory, so the caches serve more of "
      "it; free some memory for a memory-sized run",
      format_size(wanted), format_size(size));
  if (size < wanted && std::find(notes.begin(), notes.end(), note) == notes.end())
    notes.push_back(note);
  return size;
}

}  // namespace numagauge
