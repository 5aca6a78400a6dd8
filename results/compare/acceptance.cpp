#include "results/compare/acceptance.hpp"

#include <algorithm>
#include <set>

#include "base/toml_table.hpp"

namespace numagauge {
namespace {

struct Limit {
  std::string figure;
  std::optional<double> least;
  std::optional<double> most;
};

struct Expectations {
  std::vector<std::string> hosts;
  Strings configuration;
  std::vector<Limit> limits;
};

Expectations read_expectations(const std::string& path) {
  const TomlValue file = TomlValue::load(path);
  file.allow({"format", "hosts", "configuration", "limit"});
  if (file.has("format") && file["format"].integer(1, INT16_MAX) > 1)
    file["format"].fail("this numagauge reads format 1; use a newer one");
  const auto entries = [&](const char* key) {
    return file.has(key) ? file[key].list() : std::vector<TomlValue>{};
  };
  Expectations expected;
  for (const TomlValue& host : entries("hosts")) expected.hosts.push_back(host.text());
  for (const std::string& name :
       file.has("configuration") ? file["configuration"].keys() : std::vector<std::string>{}) {
    expected.configuration[name] = file["configuration"][name].scalar_text();
  }
  for (const TomlValue& entry : entries("limit")) {
    entry.allow({"figure", "min", "max"});
    const auto bound = [&](const char* key) {
      return entry.has(key) ? std::optional(entry[key].number()) : std::nullopt;
    };
    if (!entry.has("min") && !entry.has("max")) entry.fail("give a min, a max or both");
    expected.limits.push_back({entry["figure"].text(), bound("min"), bound("max")});
  }
  if (expected.configuration.empty() && expected.limits.empty())
    file.fail("it expects nothing, so every host would pass; write one with --write-expect");
  return expected;
}

Acceptance check_host(const Fleet& fleet, const Host& host, const Expectations& expected) {
  if (!host.absence.empty()) return {host.name, "MISSING", {host.absence}};
  std::vector<std::string> failures = host.faults;
  for (const auto& [name, wanted] : expected.configuration) {
    const std::string found = lookup(host.configuration, name);
    if (!same_setting(name, found, wanted))
      failures.push_back(
          fmt::format("{} is {}, not {}", name, found.empty() ? "absent" : found, wanted));
  }
  std::vector<std::string> gaps;
  if (!host.complete) gaps.emplace_back("its run is unfinished");
  for (const Limit& limit : expected.limits) {
    const auto number = fleet.figure_number(limit.figure);
    const Host::Value* value = number ? host.find(*number) : nullptr;
    if (value == nullptr) {
      gaps.push_back("it has no figure for " + limit.figure);
      continue;
    }
    const Figure& figure = fleet.figures()[*number].figure;
    const bool low = value->median < limit.least.value_or(0) * (1 - 1e-6);
    if (!low && value->median <= limit.most.value_or(1e300) * (1 + 1e-6)) continue;
    failures.push_back(fmt::format(
        "{}: {} is {} the limit of {}", figure.label,
        format_measure(value->median, figure.metric.unit), low ? "under" : "over",
        format_measure((low ? limit.least : limit.most).value_or(0), figure.metric.unit)));
  }
  if (!failures.empty()) return {host.name, "FAIL", failures};
  return {host.name, gaps.empty() ? "PASS" : "MISSING", gaps};
}

}  // namespace

std::string expectations_from(const Summary& summary, double margin_percent) {
  if (!summary.complete || summary.any(Status::invalid) || summary.any(Status::failed)) {
    throw InputError(
        "{} is unfinished, or has invalid or failed cases; name a run that is known to be good",
        summary.folder);
  }
  std::string text = fmt::format(
      "# For 'numagauge compare --expect'. Limits are a good run's medians, worse by {}%.\n"
      "# Delete what should not be checked. Hosts that are listed must have a result.\nformat = "
      "1\nhosts = []\n\n[configuration]\n",
      margin_percent);
  for (const auto& [name, value] : configuration_of(summary.context))
    text += fmt::format("{} = {}\n", toml_string(name), toml_string(value));
  for (const Figure& figure : case_figures(summary)) {
    const bool lower = figure.metric.lower_is_better();
    text += fmt::format(
        "\n[[limit]]\nfigure = {}\n{} = {:.6g}  # {} in {}\n", toml_string(figure.key),
        lower ? "max" : "min",
        figure.metric.estimate.median * (1 + (lower ? margin_percent : -margin_percent) / 100),
        figure.metric.name, figure.metric.unit);
  }
  return text;
}

std::vector<Acceptance> check_fleet(const Fleet& fleet, const std::string& path) {
  const Expectations expected = read_expectations(path);
  std::vector<Acceptance> outcomes;
  std::set<std::string> seen;
  for (const Host& host : fleet.hosts()) {
    outcomes.push_back(check_host(fleet, host, expected));
    seen.insert(host.name);
  }
  for (const std::string& name : expected.hosts) {
    if (seen.insert(name).second)
      outcomes.push_back({name, "MISSING", {"no folder holds a run of it"}});
  }
  return outcomes;
}

}  // namespace numagauge
