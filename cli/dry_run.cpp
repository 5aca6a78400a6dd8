#include "cli/dry_run.hpp"

#include <algorithm>

#include "base/table.hpp"
#include "harness/run/rounds.hpp"

namespace numagauge::cli {
namespace {

double plan_seconds(const Plan& plan, int repetitions) {
  double seconds = 0;
  for (const Case& planned : plan.cases) seconds += estimated_seconds(planned, repetitions);
  return seconds;
}

Table::Row planned_row(const Case& planned, int repetitions) {
  if (!planned.skip.empty())
    return {"skipped", "", fmt::format("{}: {}", planned.name, planned.skip)};
  return {format_seconds(estimated_seconds(planned, repetitions)),
          format_size(total(planned.demand)), planned.name};
}

std::vector<std::string> notes_and_warnings(const Plan& plan) {
  std::map<Warning, std::size_t> cases_with;
  for (const Case& planned : plan.cases) {
    if (!planned.skip.empty()) continue;
    for (const Warning warning : planned.warnings) ++cases_with[warning];
  }
  std::vector<std::string> lines = plan.info.notes;
  for (const auto& [warning, cases] : cases_with)
    lines.push_back(
        fmt::format("warning {} for {}", kWarningNames(warning), count_of(cases, "case")));
  return lines;
}

std::string plan_text(const Plan& plan, int repetitions) {
  Table table{.header = {"time", "memory", "case"}, .labels = 3};
  for (const Case& planned : plan.cases) table.rows.push_back(planned_row(planned, repetitions));
  const double seconds = plan_seconds(plan, repetitions);
  std::string text =
      fmt::format("{}: {}, {}\n{}", plan.info.name, count_of(plan.cases.size(), "case"),
                  seconds > 0 ? "about " + format_seconds(seconds) : "skipped", table.text());
  for (const std::string& line : notes_and_warnings(plan))
    text += fmt::format("  {}\n", wrap(line, "    "));
  return text + '\n';
}

}  // namespace

std::string dry_run_text(const std::vector<Plan>& plans, int repetitions) {
  std::string text;
  double seconds = 0;
  Bytes most_memory = 0;
  std::size_t cases = 0;
  for (const Plan& plan : plans) {
    text += plan_text(plan, repetitions);
    seconds += plan_seconds(plan, repetitions);
    cases += plan.cases.size();
    for (const Case& planned : plan.cases) {
      if (planned.skip.empty()) most_memory = std::max(most_memory, total(planned.demand));
    }
  }
  return text + fmt::format("Estimate: {} of {}, about {:.0f} s ({}); the largest case needs {}.\n",
                            count_of(cases, "case"), count_of(repetitions, "repetition"), seconds,
                            format_seconds(seconds), format_size(most_memory));
}

}  // namespace numagauge::cli
