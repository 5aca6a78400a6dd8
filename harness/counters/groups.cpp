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

constexpr double kBytesPerGigabyte = 1e9;
// The metrics of a group that the user names are stored under this prefix.
constexpr std::string_view kUncalibratedPrefix = "likwid_";

// How likwid's names begin for the gigabytes that we read. They go on with a unit.
std::vector<std::string_view> volume_names(Gives gives) {
  if (gives == Gives::memory) return {"Memory data volume"};
  if (gives == Gives::link) return {"Sent data volume", "QPI send data volume"};
  return {"Local data volume"};
}

bool starts_with_any(const std::string& name, const std::vector<std::string_view>& prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

ByCpu values_of(const GroupCounts& counts, const std::vector<std::string_view>& prefixes) {
  for (const auto& [name, values] : counts) {
    if (starts_with_any(name, prefixes)) return values;
  }
  return {};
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

// AMD has no group for its links, so the lines filled from other nodes stand in.
bool fills_stand_for_link(const Group& group, const Machine& machine) {
  return !group.is_ours() && machine.packages() > 1;
}

Strings uncalibrated_scopes(const Group& group, const std::vector<std::string>& likwid_names) {
  Strings scopes;
  for (const std::string& name : likwid_names) {
    scopes[stored_name(group, name)] = adds_up(name) ? "sum over all granted CPUs, not calibrated"
                                                     : "mean over the working CPUs, not calibrated";
  }
  return scopes;
}

Strings locality_scopes(const Group& group, const Machine& machine) {
  const std::string scope =
      group.is_ours() ? "demand loads only" : "cache fills of the working cores";
  Strings scopes{{metric::kLocalAccesses, scope},
                 {metric::kRemoteAccesses, scope},
                 {metric::kRemoteShare, scope}};
  if (fills_stand_for_link(group, machine)) {
    scopes[metric::kInterSocketTraffic] = "cache fills from other nodes only";
  }
  return scopes;
}

Strings memory_scopes(const Machine& machine) {
  const std::string scope = "whole socket";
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
  const double local_gb = sum_on_cpus(values_of(counts, volume_names(Gives::locality)), working);
  const double remote_gb = sum_on_cpus(values_of(counts, {"Remote data volume"}), working);
  const double all_gb = local_gb + remote_gb;
  if (std::isnan(all_gb) || all_gb <= 0) return {};
  const auto lines_per_pass = [&](double gigabytes) {
    return gigabytes * kBytesPerGigabyte / kCountedLineBytes / span.passes;
  };

  std::vector<Measure> measures;
  if (local_gb > 0) measures.push_back(metric::kLocalAccesses.of(lines_per_pass(local_gb)));
  // Among several nodes some line always comes from another, so an exact 0 is a dead counter.
  if (remote_gb == 0 && machine.all_nodes > 1) return measures;
  measures.push_back(metric::kRemoteAccesses.of(lines_per_pass(remote_gb)));
  if (local_gb > 0) measures.push_back(metric::kRemoteShare.of(remote_gb / all_gb));
  if (fills_stand_for_link(group, machine)) {
    measures.push_back(metric::kInterSocketTraffic.of(remote_gb / span.seconds));
  }
  return measures;
}

std::vector<Measure> derive_link(const GroupCounts& counts, const Machine& machine,
                                 const Span& span) {
  const BySocket sent_gb = sum_by_socket(values_of(counts, volume_names(Gives::link)), machine);
  const std::optional<double> all_gb = sum_of_all_sockets(sent_gb);
  if (!all_gb) return {};
  return {metric::kInterSocketTraffic.of(*all_gb / span.seconds)};
}

std::vector<Measure> derive_memory(const Group& group, const GroupCounts& counts,
                                   const Machine& machine, const Span& span) {
  const BySocket moved_gb = sum_by_socket(values_of(counts, volume_names(Gives::memory)), machine);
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

// What a metric should read for a known stream.
struct TrueCount {
  Metric metric;
  double value = 0;
  double full_scale = 0;  // an error is a share of this
};

std::vector<TrueCount> true_counts(const KnownStream& stream, bool has_counterpart) {
  const double gigabytes_per_second = stream.bytes_per_second / kBytesPerGigabyte;
  const double lines = stream.bytes / kCountedLineBytes;
  const Metric& accesses = stream.remote ? metric::kRemoteAccesses : metric::kLocalAccesses;
  std::vector<TrueCount> counts{
      {metric::kMemoryBandwidth, gigabytes_per_second, gigabytes_per_second},
      {accesses, lines, lines}};
  // A share that is stuck at 0 would pass with a local stream alone.
  if (has_counterpart) counts.push_back({metric::kRemoteShare, stream.remote ? 1.0 : 0.0, 1});
  if (stream.crosses_sockets) {
    counts.push_back({metric::kInterSocketTraffic, gigabytes_per_second, gigabytes_per_second});
  }
  return counts;
}

// How the stream's count departs from the truth, if it does.
std::optional<std::string> miscount(const KnownStream& stream, const TrueCount& truth) {
  // Prefetches, page walks and other jobs add some traffic. A wrong event is off by far more.
  constexpr double kToleratedError = 0.2;
  const std::string_view kind = stream.remote ? "remote" : "local";
  for (const Measure& measure : stream.counted) {
    if (measure.name != truth.metric.name) continue;
    const double error = (measure.value - truth.value) / truth.full_scale;
    if (std::abs(error) <= kToleratedError) return std::nullopt;
    return fmt::format("{:+.0f}% off for a known {} stream", 100 * error, kind);
  }
  return fmt::format("it counted nothing for a known {} stream", kind);
}

// All of the memory's metrics come from the same events, so they stand or fall with its bandwidth.
std::string calibrated_through(const std::string& name) {
  if (starts_with_any(name, {metric::kMemoryBandwidth.name, metric::kMemoryVolume.name})) {
    return metric::kMemoryBandwidth;
  }
  return name;
}

}  // namespace

std::vector<Group> choose_groups(const std::string& processor,
                                 const std::vector<std::string>& offered, int sockets) {
  const auto is_offered = [&](const char* name) {
    return std::find(offered.begin(), offered.end(), name) != offered.end();
  };
  // Among likwid's own groups, only AMD's tell local traffic from remote.
  const bool is_amd = processor.starts_with("zen");
  std::vector<Group> groups{{is_amd ? "NUMA" : "NUMAGAUGE_LOADS", Gives::locality}};
  if (is_offered("MEM")) {
    groups.push_back({"MEM", Gives::memory});
  } else if (is_offered("MEM1") && is_offered("MEM2")) {
    groups.push_back({"MEM1", Gives::memory, "_half1"});
    groups.push_back({"MEM2", Gives::memory, "_half2"});
  }
  for (const char* link : {"UPI", "QPI"}) {
    if (is_offered(link) && sockets > 1) groups.push_back({link, Gives::link});
  }
  return groups;
}

Strings scopes_of(const Group& group, const std::vector<std::string>& metrics,
                  const Machine& machine) {
  if (group.gives == Gives::anything) return uncalibrated_scopes(group, metrics);
  const bool has_volume = std::any_of(metrics.begin(), metrics.end(), [&](const std::string& name) {
    return starts_with_any(name, volume_names(group.gives));
  });
  if (!has_volume) return {};
  if (group.gives == Gives::locality) return locality_scopes(group, machine);
  if (group.gives == Gives::memory) return memory_scopes(machine);
  return {{metric::kInterSocketTraffic, "whole socket"}};
}

std::vector<Measure> derive(const Group& group, const GroupCounts& counts, const Machine& machine,
                            const Span& span) {
  switch (group.gives) {
    case Gives::memory:
      return derive_memory(group, counts, machine, span);
    case Gives::locality:
      return derive_locality(group, counts, machine, span);
    case Gives::link:
      return derive_link(counts, machine, span);
    case Gives::anything:
      break;
  }
  return derive_uncalibrated(group, counts, machine, span);
}

Strings find_unreliable(const Strings& scopes, const std::vector<KnownStream>& streams) {
  std::set<std::string> checked;
  Strings first_faults;
  for (const KnownStream& stream : streams) {
    for (const TrueCount& truth : true_counts(stream, streams.size() > 1)) {
      const std::string name = truth.metric;
      checked.insert(name);
      const std::optional<std::string> fault = miscount(stream, truth);
      if (fault) first_faults.try_emplace(name, *fault);
    }
  }
  Strings unreliable;
  for (const auto& [name, scope] : scopes) {
    if (name.starts_with(kUncalibratedPrefix)) continue;
    const std::string calibrated = calibrated_through(name);
    if (!checked.contains(calibrated)) {
      unreliable[name] = "there was no known stream to check it with";
    } else if (first_faults.contains(calibrated)) {
      unreliable[name] = first_faults.at(calibrated);
    }
  }
  return unreliable;
}

}  // namespace numagauge
