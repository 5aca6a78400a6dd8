#include "results/compare/findings.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "results/analysis/warnings.hpp"
#include "results/compare/configuration.hpp"

namespace numagauge {
namespace {

// An outlier stands out by a tenth, and by far more than its group scatters: with a hundred hosts
// and a thousand figures each, anything less would turn up by chance.
constexpr double kLeastOutlierLoss = 0.1;
constexpr double kOutlierDeviations = 6;
// For normal data, this multiple of the median absolute deviation is the standard deviation.
constexpr double kDeviationPerMedianDeviation = 1.4826;
// Beside so many hosts that ran the same, one or two with another processor are strays.
constexpr std::size_t kFewestHostsOfLargeGroup = 5;

Finding finding_on(const Host& host, Finding::Kind kind, const std::string& text) {
  return {host.name, kind, fmt::format("{}: {}", host.name, text), &host};
}

struct Majority {
  Setting value;
  std::size_t hosts = 0;
};

Majority majority_of(const std::string& name, const std::vector<Setting>& values) {
  Majority best;
  for (const Setting& candidate : std::set<Setting>(values.begin(), values.end())) {
    const auto hosts = static_cast<std::size_t>(std::ranges::count_if(
        values, [&](const Setting& value) { return same_setting(name, value, candidate); }));
    if (hosts > best.hosts) best = {candidate, hosts};
  }
  return best;
}

void find_minorities(const HostGroup& group, std::vector<Finding>& findings) {
  std::set<std::string> names;
  for (const Host* host : group.hosts) {
    for (const auto& [name, value] : host->configuration) names.insert(name);
  }
  std::vector<std::vector<std::string>> differences(group.hosts.size());
  std::vector<bool> outvoted(group.hosts.size());
  for (const std::string& name : names) {
    std::vector<Setting> values;
    for (const Host* host : group.hosts) values.push_back(lookup(host->configuration, name));
    const Majority usual = majority_of(name, values);
    for (std::size_t member = 0; member < values.size(); ++member) {
      if (same_setting(name, values[member], usual.value)) continue;
      differences[member].push_back(fmt::format(
          "{} is {}, against {} on {} of {} hosts", name, values[member].value_or("absent"),
          usual.value.value_or("absent"), usual.hosts, values.size()));
      if (2 * usual.hosts > values.size()) outvoted[member] = true;
    }
  }
  for (std::size_t member = 0; member < differences.size(); ++member) {
    if (differences[member].empty()) continue;
    findings.push_back(finding_on(*group.hosts[member], Finding::Kind::configuration,
                                  join(differences[member], "; ")));
    findings.back().in_doubt = !outvoted[member];
  }
}

// What a figure usually is in a group, and the loss beyond which a host is an outlier.
struct Norm {
  double median = 0;
  double margin = 0;
};

std::optional<Norm> norm_of(const std::vector<double>& values) {
  if (values.size() < kFewestHostsForNorm) return std::nullopt;
  const double middle = median(values);
  std::vector<double> departures;
  for (const double value : values) departures.push_back(std::abs(value / middle - 1));
  const double deviation = kDeviationPerMedianDeviation * median(departures);
  return Norm{middle, std::max(kLeastOutlierLoss, kOutlierDeviations * deviation)};
}

// Sets each host's figures against its group's. Ids mean something only among hosts of the usual
// topology, so a host of another is judged by the figures that are free of ids.
class OutlierSearch {
 public:
  OutlierSearch(const Fleet& fleet, const HostGroup& group) : figures_(fleet.figures()) {
    std::vector<Setting> topologies;
    for (const Host* host : group.hosts) topologies.emplace_back(host->topology);
    usual_topology_ = majority_of("topology", topologies).value;

    std::vector<std::vector<double>> medians_by_figure(figures_.size());
    for (const Host* host : group.hosts) {
      for (const Host::Value& value : host->values) {
        if (!figures_[value.figure].by_id || host->topology == usual_topology_)
          medians_by_figure[value.figure].push_back(value.median);
      }
    }
    for (const std::vector<double>& medians : medians_by_figure) norms_.push_back(norm_of(medians));
  }

  // One bad bank spoils many cases, so each bank and benchmark gives one finding.
  void search(const Host& host, std::vector<Finding>& findings) const {
    using BankAndBenchmark = std::pair<std::optional<std::string>, std::string>;
    std::map<BankAndBenchmark, std::vector<Outlier>> outliers;
    for (const Host::Value& value : host.values) {
      if (const auto outlier = as_outlier(host, value))
        outliers[{outlier->figure->bank, outlier->figure->benchmark}].push_back(*outlier);
    }
    for (auto& [place, alike] : outliers) {
      std::ranges::sort(alike, {}, &Outlier::loss);
      const Outlier& typical = alike[alike.size() / 2];
      findings.push_back({host.name, Finding::Kind::outlier, describe(host, typical, alike.size()),
                          &host, typical.number});
    }
  }

 private:
  struct Outlier {
    double loss = 0;
    const Figure* figure = nullptr;
    std::uint32_t number = 0;  // the figure's
  };

  std::optional<Outlier> as_outlier(const Host& host, const Host::Value& value) const {
    const auto& [figure, by_id] = figures_[value.figure];
    const std::optional<Norm>& norm = norms_[value.figure];
    const bool judged_by_id = host.topology == usual_topology_;
    if (!norm || by_id != judged_by_id) return std::nullopt;
    const double loss = figure.loss(value.median, norm->median);
    // A wide interval that reaches back towards the norm is noise, and not a slow host.
    const double best = figure.metric.higher_is_better() ? value.high : value.low;
    const bool interval_stands_out = figure.loss(best, norm->median) > norm->margin / 2;
    if (loss <= norm->margin || !interval_stands_out) return std::nullopt;
    return Outlier{loss, &figure, value.figure};
  }

  static std::string describe(const Host& host, const Outlier& typical, std::size_t alike) {
    const Figure& figure = *typical.figure;
    std::string subject = host.name;
    if (figure.bank) subject += ", bank " + *figure.bank;
    std::string cases = figure.label;
    if (alike > 1) cases = fmt::format("{} cases, such as {}", alike, figure.label);
    const Warnings& warnings = host.warnings.at(figure.benchmark);
    if (!warnings.empty()) cases += "; warnings: " + warning_words(warnings);
    return fmt::format("{}: {} {:.0f}% {} its group's median ({})", subject, figure.metric.name,
                       100 * typical.loss, figure.metric.higher_is_better() ? "under" : "over",
                       cases);
  }

  const std::vector<Fleet::KnownFigure>& figures_;
  Setting usual_topology_;
  std::vector<std::optional<Norm>> norms_;  // by figure
};

void find_stray_processors(const HostGroup& group, const std::vector<HostGroup>& groups,
                           std::vector<Finding>& findings) {
  if (group.hosts.size() >= kFewestHostsForNorm) return;
  const auto large = std::ranges::find_if(groups, [&](const HostGroup& other) {
    return other.hosts.size() >= kFewestHostsOfLargeGroup &&
           other.hosts.front()->options == group.hosts.front()->options;
  });
  if (large == groups.end()) return;
  for (const Host* host : group.hosts) {
    const std::string text = fmt::format("processor is {}, against {} on {} hosts", host->processor,
                                         large->hosts.front()->processor, large->hosts.size());
    findings.push_back(finding_on(*host, Finding::Kind::configuration, text));
  }
}

void find_bad_run(const Host& host, std::vector<Finding>& findings) {
  for (const std::string& fault : host.faults)
    findings.push_back(finding_on(host, Finding::Kind::fault, fault));
  if (host.complete) return;
  const std::string text =
      host.absence.empty() ? "its run is unfinished" : fmt::format("no result ({})", host.absence);
  findings.push_back(finding_on(host, Finding::Kind::missing, text));
}

}  // namespace

std::vector<Finding> findings_of(const Fleet& fleet) {
  std::vector<Finding> findings;
  const std::vector<HostGroup> groups = fleet.groups();
  for (const HostGroup& group : groups) {
    const OutlierSearch outliers(fleet, group);
    for (const Host* host : group.hosts) outliers.search(*host, findings);
    find_minorities(group, findings);
    find_stray_processors(group, groups, findings);
  }
  for (const Host& host : fleet.hosts()) find_bad_run(host, findings);
  return findings;
}

std::string fleet_headline(const Fleet& fleet, const std::vector<Finding>& findings) {
  std::set<std::string> named;
  for (const Finding& finding : findings) named.insert(finding.host);
  const std::vector<HostGroup> groups = fleet.groups();
  std::string headline = fmt::format(
      "{} in {}; {}.", count_of(fleet.hosts().size(), "run"), count_of(groups.size(), "group"),
      named.empty() ? "no findings" : "findings on " + count_of(named.size(), "host"));
  const bool any_norm = std::ranges::any_of(
      groups, [](const HostGroup& group) { return group.hosts.size() >= kFewestHostsForNorm; });
  if (!any_norm)
    headline += fmt::format(" Outliers show only in a group of at least {}.", kFewestHostsForNorm);
  return headline;
}

}  // namespace numagauge
