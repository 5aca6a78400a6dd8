// Figures and phrases as people read them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/analysis/statistics.hpp"

namespace numagauge {

// "12.3 ms", "4.56 GB/s"
std::string format_measure(double value, std::string_view unit);
// "11.9 to 12.8 ms", or "-" without an interval.
std::string format_interval(const Estimate& estimate, std::string_view unit);
// "1.96 to 2.10", or "-".
std::string format_ratio_interval(const Estimate& ratio);

// Joins the pieces that are not empty.
std::string join_present(std::vector<std::string> pieces, std::string_view separator = ", ");
// "blur (size=1GiB)", or "blur" if there is no remark.
std::string with_remark(const std::string& text, const std::string& remark);

}  // namespace numagauge
