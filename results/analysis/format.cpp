#include "results/analysis/format.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"

namespace numagauge {

std::string format_measure(double value, std::string_view unit) {
  if (unit == "s") return format_seconds(value);
  if (unit == "B") return format_size(static_cast<Bytes>(value));
  if (unit == "fraction" || unit == "ratio") return fmt::format("{:.2f}", value);
  if (unit == "ns" || unit == "GB/s" || unit == "GB")
    return fmt::format("{} {}", format_figure(value), unit);
  const bool is_whole = value == std::floor(value);
  return is_whole ? fmt::format("{:.0f}", value) : format_figure(value);
}

std::string format_interval(const Estimate& estimate, std::string_view unit) {
  if (!estimate.interval) return "-";
  std::string low = format_measure(estimate.interval->low, unit);
  const std::string high = format_measure(estimate.interval->high, unit);
  const std::size_t space = high.find(' ');
  const bool same_unit = space != std::string::npos && low.ends_with(high.substr(space));
  if (same_unit) low.resize(low.find(' '));
  return fmt::format("{} to {}", low, high);
}

std::string format_ratio_interval(const Estimate& ratio) { return format_interval(ratio, "ratio"); }

std::string join_present(std::vector<std::string> pieces, std::string_view separator) {
  std::erase(pieces, "");
  return join(pieces, separator);
}

std::string with_remark(const std::string& text, const std::string& remark) {
  return remark.empty() ? text : fmt::format("{} ({})", text, remark);
}

}  // namespace numagauge
