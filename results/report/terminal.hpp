// Results as the terminal shows them.
#pragma once

#include <string>

#include "results/analysis/verdicts.hpp"
#include "results/health/health.hpp"
#include "results/report/tables.hpp"

namespace numagauge {

std::string benchmark_text(const BenchmarkSummary& benchmark, const Context& context,
                           RivalOrder order = RivalOrder::as_listed);
// The verdict on the machine, with a blank line after it.
std::string health_text(const Health& health);
// Empty if there is no verdict.
std::string verdict_text(const Verdicts& verdicts);
// An indented paragraph, wrapped to the terminal's width.
std::string remark_text(const std::string& remark);

}  // namespace numagauge
