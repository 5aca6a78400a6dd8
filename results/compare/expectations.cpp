#include "results/compare/expectations.hpp"

#include <algorithm>
#include <cmath>

#include "base/toml_table.hpp"
#include "results/compare/configuration.hpp"
#include "results/compare/figures.hpp"

namespace numagauge {
namespace {

constexpr int kExpectFormat = 1;

std::vector<TomlValue> list_or_none(const TomlValue& table, const std::string& key) {
  if (!table.has(key)) return {};
  return table[key].list();
}

Limit read_limit(const TomlValue& entry) {
  entry.allow({"figure", "min", "max"});
  if (!entry.has("min") && !entry.has("max")) entry.fail("give a min, a max or both");
  Limit limit{entry["figure"].text()};
  if (entry.has("min")) limit.least = entry["min"].number();
  if (entry.has("max")) limit.most = entry["max"].number();
  return limit;
}

std::string limit_text(const Figure& figure, double margin) {
  const MetricSummary& good = figure.metric;
  const char* bound = good.higher_is_better() ? "min" : "max";
  const double factor = good.higher_is_better() ? 1 - margin : 1 + margin;
  return fmt::format("\n[[limit]]\nfigure = {}\n{} = {:.6g}  # {} in {}\n", toml_string(figure.key),
                     bound, good.estimate.median * factor, good.name, good.unit);
}

}  // namespace

Expectations read_expectations(const std::string& path) {
  const TomlValue file = TomlValue::load(path);
  file.allow({"format", "hosts", "configuration", "limit"});
  if (file.has("format") && file["format"].integer(1, INT16_MAX) > kExpectFormat) {
    file["format"].fail(
        fmt::format("this numagauge reads format {}; use a newer one", kExpectFormat));
  }
  Expectations expected;
  for (const TomlValue& host : list_or_none(file, "hosts")) expected.hosts.push_back(host.text());
  if (file.has("configuration")) {
    const TomlValue configuration = file["configuration"];
    for (const std::string& name : configuration.keys())
      expected.configuration[name] = configuration[name].scalar_text();
  }
  for (const TomlValue& entry : list_or_none(file, "limit"))
    expected.limits.push_back(read_limit(entry));
  if (expected.configuration.empty() && expected.limits.empty())
    file.fail("it expects nothing, so every host would pass; write one with --write-expect");
  return expected;
}

std::string expectations_from(const Summary& good_run, double margin_percent) {
  if (!good_run.complete || good_run.any(Status::invalid) || good_run.any(Status::failed)) {
    throw InputError(
        "{} is unfinished, or has invalid or failed cases; name a run that is known to be good",
        good_run.folder);
  }
  std::string text = fmt::format(
      "# For 'numagauge compare --expect'. Limits are a good run's medians, worse by {}%.\n"
      "# Delete what should not be checked. Hosts that are listed must have a result.\n"
      "format = {}\n"
      "hosts = []\n\n"
      "[configuration]\n",
      margin_percent, kExpectFormat);
  for (const auto& [name, value] : configuration_of(good_run.context))
    text += fmt::format("{} = {}\n", toml_string(name), toml_string(value));
  for (const Figure& figure : case_figures(good_run))
    text += limit_text(figure, margin_percent / 100);
  return text;
}

std::optional<std::string> doubt_about_margin(const Summary& good_run, double margin_percent) {
  std::vector<double> reaches;
  for (const Figure& figure : case_figures(good_run)) {
    const Estimate& level = figure.metric.estimate;
    const Interval interval = level.interval_or_point();
    const double worst = figure.metric.higher_is_better() ? interval.low : interval.high;
    const double reach = 100 * figure.loss(worst, level.median);
    if (reach > margin_percent) reaches.push_back(reach);
  }
  if (reaches.empty()) return std::nullopt;
  return fmt::format(
      "{} varied by more than the margin of {}% within this run, so a host that is just as good "
      "may fail; use --margin {:.0f}, or a quieter run",
      count_of(reaches.size(), "figure"), margin_percent, std::ceil(std::ranges::max(reaches)));
}

}  // namespace numagauge
