#include "launch/advise/forecast.hpp"

#include <algorithm>

namespace numagauge {
namespace {

// Nobody needs to be told of a shorter wait.
constexpr double kLeastForecastSeconds = 10;

}  // namespace

std::string runs_text(const Race& race) {
  const int fewest = 1 + race.fewest_runs();
  const int most = 1 + race.most_runs();
  return fewest == most ? count_of(most, "time") : fmt::format("{} to {} times", fewest, most);
}

std::string rivals_text(const Plan& plan, const Race& race) {
  const auto rival_axis = std::ranges::find(plan.info.axes, AxisRole::rival, &AxisInfo::role);
  std::string text = fmt::format("{}: {}\n", plan.info.name, count_of(plan.cases.size(), "case"));
  for (const Case& planned : plan.cases) {
    text += fmt::format("  {}\n", planned[rival_axis->name]);
    const std::string lines =
        planned.skip.empty() ? planned.facts.recipe.shell : "skipped: " + planned.skip;
    for (const std::string& line : split(lines, '\n')) text += fmt::format("    {}\n", line);
  }
  text += fmt::format("\nEstimate: the program will run {}, with its warm-up.\n", runs_text(race));
  if (const auto doubt = too_few_repetitions(plan, race))
    text += fmt::format("Warning: {}.\n", *doubt);
  return text;
}

std::optional<std::string> too_few_repetitions(const Plan& plan, const Race& race) {
  const auto rivals =
      std::ranges::count_if(plan.cases, [](const Case& planned) { return planned.skip.empty(); });
  if (rivals < 2 || race.rules().repetitions >= race.rounds_needed()) return std::nullopt;
  return fmt::format("{} cannot decide among {} rivals; a verdict needs --repetitions {}",
                     count_of(race.rules().repetitions, "repetition"), rivals,
                     race.rounds_needed());
}

std::optional<std::string> time_forecast(const Race& race, double seconds_a_run,
                                         double seconds_left) {
  const auto time_of = [&](int runs) { return format_seconds(runs * seconds_a_run); };
  const std::string start = fmt::format("the warm-up took {}", format_seconds(seconds_a_run));
  if (race.runs_for_a_verdict() * seconds_a_run > seconds_left) {
    return fmt::format("{}, so the budget is too small: a verdict needs {} more runs, or about {}",
                       start, race.runs_for_a_verdict(), time_of(race.runs_for_a_verdict()));
  }
  const double longest = std::min(race.most_runs() * seconds_a_run, seconds_left);
  if (longest < kLeastForecastSeconds) return std::nullopt;
  return fmt::format("{}, so expect up to about {} more", start, format_seconds(longest));
}

}  // namespace numagauge
