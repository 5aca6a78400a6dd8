#include "results/compare/fleet.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

namespace numagauge {
namespace {

std::string options_of(const Context& context) {
  static const Strings kUsual{{"preset", "quick"},
                              {"layout", "auto"},
                              {"repetitions", "9"},
                              {"random-seed", "1"},
                              {"benchmarks", ""}};
  std::vector<std::string> words;
  for (const auto& [flag, value] : context.options) {
    if (kUsual.contains(flag) && kUsual.at(flag) == value) continue;
    words.push_back(
        flag == "benchmarks" || flag == "program" ? value : fmt::format("--{} {}", flag, value));
  }
  return join(words, " ");
}

// The most common value, and how many have it.
std::pair<std::string, std::size_t> majority(const std::string& name,
                                             const std::vector<std::string>& values) {
  std::pair<std::string, std::size_t> best;
  for (const std::string& candidate : std::set(values.begin(), values.end())) {
    const auto count = static_cast<std::size_t>(
        std::count_if(values.begin(), values.end(),
                      [&](const auto& value) { return same_setting(name, value, candidate); }));
    if (count > best.second) best = {candidate, count};
  }
  return best;
}

struct Norm {
  double median = 0;
  double margin = 0;  // as a fraction; 0 where too few hosts have the figure
};

// A host stands out by a tenth, and by far more than its group scatters: with a hundred hosts and a
// thousand figures each, anything less would turn up by chance.
Norm norm_of(std::vector<double> values) {
  if (values.size() < 3) return {};
  const double middle = median(values);
  for (double& value : values) value = std::abs(value / middle - 1);
  return {middle, std::max(0.1, 6 * 1.4826 * median(values))};
}

}  // namespace

const Host::Value* Host::find(std::uint32_t figure) const {
  const auto found = std::partition_point(
      values.begin(), values.end(), [&](const Value& value) { return value.figure < figure; });
  return found != values.end() && found->figure == figure ? &*found : nullptr;
}

std::optional<std::uint32_t> Fleet::figure_number(const std::string& key) const {
  const auto found = numbers_.find(key);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

void Fleet::add(const Summary& summary) {
  const Context& context = summary.context;
  const std::string node = lookup(context.slurm, "SLURMD_NODENAME");
  Host host{node.empty() ? context.host_name : node,
            summary.folder,
            "",
            summary.complete,
            context.mapping.machine.model,
            options_of(context),
            topology_of(context.mapping),
            configuration_of(context)};
  for (const bool by_id : {true, false}) {
    for (Figure& figure : by_id ? case_figures(summary) : machine_figures(summary)) {
      const Estimate& estimate = figure.metric.estimate;
      const Interval interval =
          estimate.interval.value_or(Interval{estimate.median, estimate.median});
      const auto [known, fresh] = numbers_.emplace(figure.key, figures_.size());
      host.values.push_back(
          {known->second, static_cast<float>(estimate.median),
           static_cast<float>(figure.metric.lower_is_better() ? interval.low : interval.high)});
      if (fresh) figures_.push_back({std::move(figure), by_id});
    }
  }
  std::sort(host.values.begin(), host.values.end(),
            [](const auto& a, const auto& b) { return a.figure < b.figure; });
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    const auto bad =
        std::find_if(benchmark.cases.begin(), benchmark.cases.end(),
                     [](const CaseSummary& one) { return one.status > Status::skipped; });
    if (bad != benchmark.cases.end())
      host.faults.push_back(
          fmt::format("{} is {}: {}", benchmark.info.name, kStatusNames(bad->status), bad->reason));
  }
  if (!verdicts_.contains({host.kind, host.options}))
    verdicts_[{host.kind, host.options}] = judge(summary);
  hosts_.push_back(std::move(host));
}

void Fleet::add_absent(const std::string& folder, const std::string& why) {
  hosts_.push_back({(std::filesystem::path(folder) / "").parent_path().filename(), folder, why});
}

std::vector<HostGroup> Fleet::groups() const {
  std::vector<HostGroup> groups;
  std::map<std::pair<std::string, std::string>, std::size_t> index;
  for (std::size_t number = 0; number < hosts_.size(); ++number) {
    const Host& host = hosts_[number];
    if (!host.absence.empty()) continue;
    const auto [at, fresh] = index.try_emplace({host.kind, host.options}, groups.size());
    if (fresh)
      groups.push_back({host.kind + (host.options.empty() ? "" : ", " + host.options), {}});
    groups[at->second].hosts.push_back(number);
  }
  return groups;
}

const Verdicts& Fleet::verdicts(const HostGroup& group) const {
  const Host& first = hosts_[group.hosts.front()];
  return verdicts_.at({first.kind, first.options});
}

void Fleet::find_minorities(const HostGroup& group, std::vector<Finding>& findings) const {
  std::set<std::string> names;
  for (const std::size_t host : group.hosts) {
    for (const auto& [name, value] : hosts_[host].configuration) names.insert(name);
  }
  std::map<std::size_t, std::vector<std::string>> differences;
  for (const std::string& name : names) {
    std::vector<std::string> values;
    for (const std::size_t host : group.hosts)
      values.push_back(lookup(hosts_[host].configuration, name));
    const auto [usual, count] = majority(name, values);
    for (std::size_t member = 0; member < values.size(); ++member) {
      if (same_setting(name, values[member], usual)) continue;
      differences[group.hosts[member]].push_back(
          fmt::format("{} is {}, against {} on {} of {} hosts", name,
                      values[member].empty() ? "absent" : values[member],
                      usual.empty() ? "absent" : usual, count, values.size()));
    }
  }
  for (const auto& [host, texts] : differences)
    findings.push_back({hosts_[host].name, "configuration",
                        fmt::format("{}: {}", hosts_[host].name, join(texts, "; "))});
}

void Fleet::find_outliers(const HostGroup& group, std::vector<Finding>& findings) const {
  std::vector<std::string> topologies;
  for (const std::size_t host : group.hosts) topologies.push_back(hosts_[host].topology);
  const std::string usual = majority("", topologies).first;
  std::vector<std::vector<double>> columns(figures_.size());
  for (const std::size_t host : group.hosts) {
    for (const Host::Value& value : hosts_[host].values) {
      if (!figures_[value.figure].by_id || hosts_[host].topology == usual)
        columns[value.figure].push_back(value.median);
    }
  }
  std::vector<Norm> norms;
  for (std::vector<double>& column : columns) norms.push_back(norm_of(std::move(column)));

  for (const std::size_t number : group.hosts) {
    const Host& host = hosts_[number];
    // A host of another topology is judged by the figures that are free of ids.
    std::map<std::pair<std::string, std::string>, std::vector<std::pair<double, const Figure*>>>
        odd;
    for (const Host::Value& value : host.values) {
      const auto& [figure, by_id] = figures_[value.figure];
      const Norm& norm = norms[value.figure];
      if (norm.margin == 0 || by_id != (host.topology == usual)) continue;
      const double sign = figure.metric.lower_is_better() ? 1 : -1;
      const double loss = sign * (value.median / norm.median - 1);
      if (loss > norm.margin && sign * (value.best / norm.median - 1) > norm.margin / 2)
        odd[{figure.bank, figure.benchmark}].emplace_back(loss, &figure);
    }
    for (auto& [where, losses] : odd) {
      std::sort(losses.begin(), losses.end());
      const auto& [loss, figure] = losses[losses.size() / 2];
      findings.push_back(
          {host.name, "outlier",
           fmt::format("{}{}: {} {:.0f}% {} its group's median ({}{})", host.name,
                       where.first.empty() ? "" : ", bank " + where.first, figure->metric.name,
                       100 * loss, figure->metric.lower_is_better() ? "over" : "under",
                       losses.size() > 1 ? count_of(losses.size(), "case") + ", such as " : "",
                       figure->label)});
    }
  }
}

std::vector<Finding> Fleet::findings() const {
  std::vector<Finding> findings;
  const std::vector<HostGroup> all = groups();
  for (const HostGroup& group : all) {
    find_outliers(group, findings);
    find_minorities(group, findings);
    // Too few to be a group of their own, beside many that ran the same.
    const Host& first = hosts_[group.hosts.front()];
    const auto large = std::find_if(all.begin(), all.end(), [&](const HostGroup& other) {
      return other.hosts.size() >= 5 && hosts_[other.hosts.front()].options == first.options;
    });
    for (std::size_t member = 0;
         group.hosts.size() < 3 && large != all.end() && member < group.hosts.size(); ++member) {
      const std::string& name = hosts_[group.hosts[member]].name;
      findings.push_back(
          {name, "configuration",
           fmt::format("{}: processor is {}, against {} on {} hosts", name, first.kind,
                       hosts_[large->hosts.front()].kind, large->hosts.size())});
    }
  }
  for (const Host& host : hosts_) {
    for (const std::string& fault : host.faults)
      findings.push_back({host.name, "fault", fmt::format("{}: {}", host.name, fault)});
    if (!host.complete)
      findings.push_back({host.name, "missing",
                          fmt::format("{}: {}", host.name,
                                      host.absence.empty() ? "its run is unfinished"
                                                           : "no result (" + host.absence + ")")});
  }
  return findings;
}

std::string Fleet::headline(const std::vector<Finding>& findings) const {
  std::set<std::string> named;
  for (const Finding& finding : findings) named.insert(finding.host);
  const std::vector<HostGroup> all = groups();
  const bool judged = std::any_of(all.begin(), all.end(),
                                  [](const HostGroup& group) { return group.hosts.size() >= 3; });
  return fmt::format(
      "{} in {}; {}.{}", count_of(hosts_.size(), "run"), count_of(all.size(), "group"),
      named.empty() ? "no findings" : "findings on " + count_of(named.size(), "host"),
      judged ? "" : " Outliers show only in a group of at least 3.");
}

}  // namespace numagauge
