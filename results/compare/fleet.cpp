#include "results/compare/fleet.hpp"

#include <algorithm>
#include <filesystem>

#include "results/analysis/format.hpp"
#include "results/compare/configuration.hpp"

namespace numagauge {
namespace {

// As they would be typed, without those that say nothing new.
std::string unusual_options(const Context& context) {
  static const Strings kUsual{{"preset", "quick"},
                              {"layout", "auto"},
                              {"repetitions", "9"},
                              {"random-seed", "1"},
                              {"benchmarks", ""}};
  std::vector<std::string> words;
  for (const auto& [option, value] : context.options) {
    if (lookup(kUsual, option) == value) continue;
    words.push_back(is_operand(option) ? value : fmt::format("--{} {}", option, value));
  }
  return join(words, " ");
}

// The first faulty case of each benchmark.
std::vector<std::string> faults_of(const Summary& summary) {
  std::vector<std::string> faults;
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    const auto faulty = std::ranges::find_if(benchmark.cases, is_faulty, &CaseSummary::status);
    if (faulty == benchmark.cases.end()) continue;
    faults.push_back(fmt::format("{} is {}: {}", benchmark.info.name, kStatusNames(faulty->status),
                                 faulty->reason));
  }
  return faults;
}

std::string group_title(const Host& host) { return join_present({host.processor, host.options}); }

}  // namespace

const Host::Value* Host::find(std::uint32_t figure) const {
  const auto found = std::ranges::lower_bound(values, figure, {}, &Value::figure);
  return found != values.end() && found->figure == figure ? &*found : nullptr;
}

std::optional<std::uint32_t> Fleet::figure_number(const std::string& key) const {
  const auto found = figure_numbers_.find(key);
  if (found == figure_numbers_.end()) return std::nullopt;
  return found->second;
}

void Fleet::add_value(Host& host, const Figure& figure, bool by_id) {
  const auto [entry, is_new] = figure_numbers_.emplace(figure.key, figures_.size());
  if (is_new) figures_.push_back({figure, by_id});
  const Estimate& level = figure.metric.estimate;
  const Interval interval = level.interval_or_point();
  host.values.push_back({entry->second, static_cast<float>(level.median),
                         static_cast<float>(interval.low), static_cast<float>(interval.high)});
  host.warnings[figure.benchmark].insert(figure.warnings.begin(), figure.warnings.end());
}

void Fleet::add(const Summary& summary) {
  const Context& context = summary.context;
  // Failed hosts are run again by the name that Slurm knows them by.
  Host host{.name = lookup(context.slurm, "SLURMD_NODENAME").value_or(context.host_name),
            .folder = summary.folder,
            .complete = summary.complete,
            .processor = context.mapping.machine.model,
            .options = unusual_options(context),
            .topology = topology_of(context.mapping),
            .configuration = configuration_of(context),
            .faults = faults_of(summary)};
  if (const auto health = judge_machine(summary)) {
    host.health = health->outcome;
    for (const MachineFinding& finding : health->findings)
      host.health_findings.push_back(finding.text + ' ' + finding.remedy);
  }
  for (const Figure& figure : case_figures(summary)) add_value(host, figure, true);
  for (const Figure& figure : machine_figures(summary)) add_value(host, figure, false);
  std::ranges::sort(host.values, {}, &Host::Value::figure);
  if (!verdicts_.contains(group_title(host))) verdicts_[group_title(host)] = judge(summary);
  hosts_.push_back(std::move(host));
}

void Fleet::add_absent(const std::string& folder, const std::string& why) {
  // The detour finds the last name whether or not the path ends in a slash.
  const std::string name = (std::filesystem::path(folder) / "").parent_path().filename();
  hosts_.push_back({.name = name, .folder = folder, .absence = why});
}

std::vector<HostGroup> Fleet::groups() const {
  std::vector<HostGroup> groups;
  for (const Host& host : hosts_) {
    if (!host.absence.empty()) continue;
    const std::string title = group_title(host);
    auto group = std::ranges::find(groups, title, &HostGroup::title);
    if (group == groups.end()) group = groups.insert(groups.end(), HostGroup{title});
    group->hosts.push_back(&host);
  }
  return groups;
}

const Verdicts& Fleet::verdicts(const HostGroup& group) const { return verdicts_.at(group.title); }

}  // namespace numagauge
