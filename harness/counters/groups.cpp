#include "harness/counters/groups.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "results/records/metrics.hpp"

namespace numagauge {
namespace {

using Gives = Group::Gives;
using ByCpu = std::map<int, double>;
using BySocket = std::map<int, double>;

// How the names of a locality group's two metrics begin. They go on with a unit.
const std::string kLocalVolume = "Local data volume";
const std::string kRemoteVolume = "Remote data volume";

// The sum of the metrics whose names begin so.
ByCpu values_of(const GroupCounts& counts, const std::vector<std::string>& prefixes) {
  ByCpu sums;
  for (const auto& [name, values] : counts) {
    if (!starts_with_any(name, prefixes)) continue;
    for (const auto& [cpu, value] : values) sums[cpu] += value;
  }
  return sums;
}

// A socket's count appears on one of its CPUs, and the others show 0 or NaN.
BySocket sum_by_socket(const ByCpu& values, const Machine& machine) {
  BySocket sums;
  for (const auto& [cpu, value] : values) {
    sums[machine.cpu(cpu).package] += std::isfinite(value) ? value : 0;
  }
  return sums;
}

// Gives nothing unless every socket counted, since one that did not would halve the total.
std::optional<double> sum_of_all_sockets(const BySocket& sockets) {
  if (sockets.empty()) return std::nullopt;
  double sum = 0;
  for (const auto& [socket, value] : sockets) {
    if (value <= 0) return std::nullopt;
    sum += value;
  }
  return sum;
}

// Gives NaN if one of the CPUs has no count.
double sum_on_cpus(const ByCpu& values, const std::set<int>& cpus) {
  double sum = 0;
  for (const int cpu : cpus) sum += values.contains(cpu) ? values.at(cpu) : NAN;
  return sum;
}

// "L2 bandwidth [MBytes/s]" of the group L2 becomes likwid_l2_l2_bandwidth_mbytes_s.
std::string stored_name(const Group& group, const std::string& likwid_name) {
  std::string name(kUncalibratedPrefix);
  for (const char letter : lower_case(group.name + " " + likwid_name)) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      name += letter;
    } else if (name.back() != '_') {
      name += '_';
    }
  }
  if (name.back() == '_') name.pop_back();
  return name;
}

// Amounts and rates add up over CPUs; clocks, times and ratios do not. The unit tells which it is.
bool adds_up(const std::string& likwid_name) {
  const std::string name = lower_case(likwid_name);
  for (const char* unit : {"/s]", "byte]", "bytes]", "[j]", "[w]"}) {
    if (name.find(unit) != std::string::npos) return true;
  }
  return false;
}

Strings uncalibrated_scopes(const Group& group, const std::vector<std::string>& likwid_names) {
  Strings scopes;
  for (const std::string& name : likwid_names) {
    const std::string_view covers =
        adds_up(name) ? "sum over all granted CPUs" : "mean over the working CPUs";
    scopes[stored_name(group, name)] = fmt::format("{}, not calibrated ({})", covers, group.source);
  }
  return scopes;
}

Strings memory_scopes(const std::string& scope, const Machine& machine) {
  Strings scopes{{metric::kMemoryBandwidth, scope}, {metric::kMemoryVolume, scope}};
  for (const Cpu& cpu : machine.cpus) {
    scopes[metric::kMemoryBandwidthSocket.of(cpu.package, 0).name] = scope;
    scopes[metric::kMemoryVolumeSocket.of(cpu.package, 0).name] = scope;
  }
  return scopes;
}

std::vector<Measure> derive_uncalibrated(const Group& group, const GroupCounts& counts,
                                         const Machine& machine, const Span& span) {
  const std::set<int> working(span.cpus.begin(), span.cpus.end());
  std::vector<Measure> measures;
  for (const auto& [name, values] : counts) {
    double value = 0;
    if (adds_up(name)) {
      for (const auto& [socket, sum] : sum_by_socket(values, machine)) value += sum;
    } else {
      value = sum_on_cpus(values, working) / static_cast<double>(working.size());
    }
    if (!std::isfinite(value) || value == 0) continue;
    measures.push_back({stored_name(group, name), value, "likwid", Better::neither});
  }
  return measures;
}

std::vector<Measure> derive_locality(const Group& group, const GroupCounts& counts,
                                     const Machine& machine, const Span& span) {
  const std::set<int> working(span.cpus.begin(), span.cpus.end());
  const double local_gb = sum_on_cpus(values_of(counts, {kLocalVolume}), working);
  const double remote_gb = sum_on_cpus(values_of(counts, {kRemoteVolume}), working);
  std::vector<Measure> measures = derive_accesses(
      local_gb * kLinesPerGigabyte, remote_gb * kLinesPerGigabyte, machine, span.passes);
  if (group.stands_for_link && remote_gb > 0) {
    measures.push_back(metric::kInterSocketTraffic.of(remote_gb / span.seconds));
  }
  return measures;
}

std::vector<Measure> derive_link(const Group& group, const GroupCounts& counts,
                                 const Machine& machine, const Span& span) {
  const BySocket sent_gb = sum_by_socket(values_of(counts, group.volumes), machine);
  const std::optional<double> all_gb = sum_of_all_sockets(sent_gb);
  if (!all_gb) return {};
  return {metric::kInterSocketTraffic.of(*all_gb / span.seconds)};
}

std::vector<Measure> derive_memory(const Group& group, const GroupCounts& counts,
                                   const Machine& machine, const Span& span) {
  const BySocket moved_gb = sum_by_socket(values_of(counts, group.volumes), machine);
  std::vector<Measure> measures;
  const std::optional<double> all_gb = sum_of_all_sockets(moved_gb);
  if (all_gb) {
    measures.push_back(metric::kMemoryBandwidth.of(*all_gb / span.seconds));
    measures.push_back(metric::kMemoryVolume.of(*all_gb / span.passes));
  }
  for (const auto& [socket, gigabytes] : moved_gb) {
    if (gigabytes <= 0) continue;
    measures.push_back(metric::kMemoryBandwidthSocket.of(socket, gigabytes / span.seconds));
    measures.push_back(metric::kMemoryVolumeSocket.of(socket, gigabytes / span.passes));
  }
  for (Measure& measure : measures) measure.name += group.suffix;
  return measures;
}

}  // namespace

std::vector<Group> groups_of(const LikwidSource& source, Gives gives, const Machine& machine) {
  const bool in_halves = source.groups.size() == 2;
  std::vector<Group> groups;
  for (const std::string& name : source.groups) {
    groups.push_back({.name = name,
                      .gives = gives,
                      .source = "likwid's " + join(source.groups, " + "),
                      .covers = source.covers,
                      .volumes = source.volumes,
                      .suffix = in_halves ? fmt::format("_half{}", groups.size() + 1) : "",
                      .stands_for_link = source.stands_for_link && machine.packages() > 1});
  }
  return groups;
}

Strings locality_scopes(const Group& group) {
  const std::string scope = fmt::format("{} ({})", group.covers, group.source);
  Strings scopes{{metric::kLocalAccesses, scope},
                 {metric::kRemoteAccesses, scope},
                 {metric::kRemoteShare, scope}};
  if (group.stands_for_link) {
    scopes[metric::kInterSocketTraffic] =
        fmt::format("cache fills from other nodes only ({})", group.source);
  }
  return scopes;
}

Strings scopes_of(const Group& group, const std::vector<std::string>& metrics,
                  const Machine& machine) {
  if (group.gives == Gives::anything) return uncalibrated_scopes(group, metrics);
  const auto has_any = [&](const std::vector<std::string>& volumes) {
    return std::any_of(metrics.begin(), metrics.end(),
                       [&](const std::string& name) { return starts_with_any(name, volumes); });
  };
  if (group.gives == Gives::locality) {
    return has_any({kLocalVolume}) && has_any({kRemoteVolume}) ? locality_scopes(group) : Strings{};
  }
  if (!has_any(group.volumes)) return {};
  const std::string scope = fmt::format("{} ({})", group.covers, group.source);
  if (group.gives == Gives::memory) return memory_scopes(scope, machine);
  return {{metric::kInterSocketTraffic, scope}};
}

std::vector<Measure> derive_accesses(double local_lines, double remote_lines,
                                     const Machine& machine, double passes) {
  // A count that is the difference of two events can fall just below 0.
  if (remote_lines < 0) remote_lines = 0;
  const double all_lines = local_lines + remote_lines;
  if (std::isnan(all_lines) || all_lines <= 0) return {};

  std::vector<Measure> measures;
  if (local_lines > 0) measures.push_back(metric::kLocalAccesses.of(local_lines / passes));
  // Among several nodes some line always comes from another, so an exact 0 is a dead counter.
  if (remote_lines == 0 && machine.all_nodes > 1) return measures;
  measures.push_back(metric::kRemoteAccesses.of(remote_lines / passes));
  if (local_lines > 0) measures.push_back(metric::kRemoteShare.of(remote_lines / all_lines));
  return measures;
}

std::vector<Measure> derive(const Group& group, const GroupCounts& counts, const Machine& machine,
                            const Span& span) {
  switch (group.gives) {
    case Gives::memory:
      return derive_memory(group, counts, machine, span);
    case Gives::locality:
      return derive_locality(group, counts, machine, span);
    case Gives::link:
      return derive_link(group, counts, machine, span);
    case Gives::anything:
      break;
  }
  return derive_uncalibrated(group, counts, machine, span);
}

}  // namespace numagauge
