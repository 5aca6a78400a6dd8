// Results as the terminal shows them.
#pragma once

#include <string>

#include "results/analysis/verdict.hpp"

namespace numagauge {

std::string benchmark_text(const BenchmarkSummary& benchmark, const Context& context,
                           bool ranked = false);
std::string verdict_text(const Verdicts& verdicts);

}  // namespace numagauge
