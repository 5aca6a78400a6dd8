#include "harness/counters/groups.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace numagauge {
namespace {

using Gives = Group::Gives;
constexpr double kLineBytes = 64;

// likwid's names for the gigabytes that we read, which go on with a unit.
std::vector<std::string_view> sources_of(Gives gives) {
  if (gives == Gives::memory) return {"Memory data volume"};
  if (gives == Gives::link) return {"Sent data volume", "QPI send data volume"};
  return {"Local data volume"};
}

bool matches(const std::string& metric, const std::vector<std::string_view>& prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return metric.starts_with(prefix); });
}

std::map<int, double> values_of(const GroupCounts& counts,
                                const std::vector<std::string_view>& prefixes) {
  const auto found = std::find_if(counts.begin(), counts.end(), [&](const auto& entry) {
    return matches(entry.first, prefixes);
  });
  return found == counts.end() ? std::map<int, double>{} : found->second;
}

// A socket's count appears on one of its CPUs, and the others show 0 or NaN.
std::map<int, double> by_socket(const std::map<int, double>& values, const Machine& machine) {
  std::map<int, double> sums;
  for (const auto& [cpu, value] : values)
    sums[machine.cpu(cpu).package] += std::isfinite(value) ? value : 0;
  return sums;
}

// Nothing unless every socket counted: one that did not would halve the total.
std::optional<double> whole_machine(const std::map<int, double>& sockets) {
  double sum = 0;
  for (const auto& [socket, value] : sockets) sum += value > 0 ? value : NAN;
  return sum > 0 ? std::optional(sum) : std::nullopt;
}

double on_cpus(const std::map<int, double>& values, const std::vector<int>& cpus) {
  double sum = 0;
  for (const int cpu : std::set(cpus.begin(), cpus.end()))
    sum += values.contains(cpu) ? values.at(cpu) : NAN;
  return sum;
}

std::string own_name(const Group& group, const std::string& metric) {
  std::string name = "likwid_";
  for (const char letter : lower_case(group.name + " " + metric)) {
    const bool plain = std::isalnum(static_cast<unsigned char>(letter)) != 0;
    if (plain || name.back() != '_') name += plain ? letter : '_';
  }
  return name.substr(0, name.find_last_not_of('_') + 1);
}

// Amounts and rates add up over CPUs; clocks, times and ratios do not.
bool adds_up(const std::string& metric) {
  const std::string name = lower_case(metric);
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  return has("/s]") || has("byte]") || has("bytes]") || has("[j]") || has("[w]");
}

// AMD has no group for its links; lines filled from other nodes stand in.
bool fills_stand_for_link(const Group& group, const Machine& machine) {
  return !group.is_ours() && machine.packages() > 1;
}

std::vector<Measure> derive_anything(const Group& group, const GroupCounts& counts,
                                     const Machine& machine, const Span& span) {
  std::vector<Measure> measures;
  for (const auto& [metric, values] : counts) {
    double value = on_cpus(values, span.cpus) /
                   static_cast<double>(std::set(span.cpus.begin(), span.cpus.end()).size());
    if (adds_up(metric)) {
      value = 0;
      for (const auto& [socket, sum] : by_socket(values, machine)) value += sum;
    }
    if (std::isfinite(value) && value != 0)
      measures.push_back({own_name(group, metric), value, "likwid"});
  }
  return measures;
}

}  // namespace

std::vector<Group> choose_groups(const std::string& processor,
                                 const std::vector<std::string>& offered, int sockets) {
  const auto has = [&](const char* name) {
    return std::count(offered.begin(), offered.end(), name) > 0;
  };
  std::vector<Group> groups{
      {processor.starts_with("zen") ? "NUMA" : "NUMAGAUGE_LOADS", Gives::locality}};
  if (has("MEM")) {
    groups.push_back({"MEM", Gives::memory});
  } else if (has("MEM1") && has("MEM2")) {
    groups.insert(groups.end(),
                  {{"MEM1", Gives::memory, "_half1"}, {"MEM2", Gives::memory, "_half2"}});
  }
  for (const char* link : {"UPI", "QPI"}) {
    if (has(link) && sockets > 1) groups.push_back({link, Gives::link});
  }
  return groups;
}

Strings scopes_of(const Group& group, const std::vector<std::string>& metrics,
                  const Machine& machine) {
  Strings scopes;
  if (group.gives == Gives::anything) {
    for (const std::string& metric : metrics)
      scopes[own_name(group, metric)] = adds_up(metric)
                                            ? "sum over all granted CPUs, not calibrated"
                                            : "mean over the working CPUs, not calibrated";
    return scopes;
  }
  if (std::none_of(metrics.begin(), metrics.end(), [&](const std::string& metric) {
        return matches(metric, sources_of(group.gives));
      }))
    return {};
  if (group.gives == Gives::link) return {{"inter_socket_traffic", "whole socket"}};
  if (group.gives == Gives::locality) {
    const std::string scope =
        group.is_ours() ? "demand loads only" : "cache fills of the working cores";
    if (fills_stand_for_link(group, machine))
      scopes["inter_socket_traffic"] = "cache fills from other nodes only";
    for (const char* name : {"local_accesses", "remote_accesses", "remote_share"})
      scopes[name] = scope;
    return scopes;
  }
  for (const std::string name : {"memory_bandwidth", "memory_volume"}) {
    scopes[name] = "whole socket";
    for (const Cpu& cpu : machine.cpus)
      scopes[fmt::format("{}_socket_{}", name, cpu.package)] = "whole socket";
  }
  return scopes;
}

std::vector<Measure> derive(const Group& group, const GroupCounts& counts, const Machine& machine,
                            const Span& span) {
  if (group.gives == Gives::anything) return derive_anything(group, counts, machine, span);
  const std::map<int, double> gigabytes = values_of(counts, sources_of(group.gives));
  std::vector<Measure> measures;
  if (group.gives == Gives::locality) {
    const double local = on_cpus(gigabytes, span.cpus);
    const double remote = on_cpus(values_of(counts, {"Remote data volume"}), span.cpus);
    if (!(local + remote > 0)) return {};
    if (local > 0)
      measures.push_back({"local_accesses", local * 1e9 / kLineBytes / span.passes, "count"});
    // Among several nodes, some line always comes from another: an exact 0 is a dead counter.
    if (remote == 0 && machine.all_nodes > 1) return measures;
    measures.push_back({"remote_accesses", remote * 1e9 / kLineBytes / span.passes, "count"});
    if (local > 0) measures.push_back({"remote_share", remote / (local + remote), "fraction"});
    if (fills_stand_for_link(group, machine))
      measures.push_back({"inter_socket_traffic", remote / span.seconds, "GB/s"});
    return measures;
  }
  const std::map<int, double> sockets = by_socket(gigabytes, machine);
  const std::optional<double> sum = whole_machine(sockets);
  if (group.gives == Gives::link)
    return sum ? std::vector<Measure>{{"inter_socket_traffic", *sum / span.seconds, "GB/s"}}
               : measures;
  const auto add = [&](const std::string& where, double volume) {
    measures.push_back({"memory_bandwidth" + where + group.suffix, volume / span.seconds, "GB/s"});
    measures.push_back({"memory_volume" + where + group.suffix, volume / span.passes, "GB"});
  };
  if (sum) add("", *sum);
  for (const auto& [socket, volume] : sockets) {
    if (volume > 0) add(fmt::format("_socket_{}", socket), volume);
  }
  return measures;
}

Strings find_unreliable(const Strings& scopes, const std::vector<KnownStream>& streams) {
  constexpr double kTolerated = 0.2;
  Strings faults;
  std::set<std::string> checked;
  for (const KnownStream& stream : streams) {
    const auto check = [&](const std::string& name, double expected, double scale) {
      checked.insert(name);
      const auto found = std::find_if(stream.counted.begin(), stream.counted.end(),
                                      [&](const Measure& m) { return m.name == name; });
      const std::string_view kind = stream.remote ? "remote" : "local";
      if (found == stream.counted.end()) {
        faults.emplace(name, fmt::format("it counted nothing for a known {} stream", kind));
      } else if (const double error = (found->value - expected) / scale;
                 std::abs(error) > kTolerated) {
        faults.emplace(name, fmt::format("{:+.0f}% off for a known {} stream", 100 * error, kind));
      }
    };
    check("memory_bandwidth", stream.bytes_per_second / 1e9, stream.bytes_per_second / 1e9);
    check(stream.remote ? "remote_accesses" : "local_accesses", stream.bytes / kLineBytes,
          stream.bytes / kLineBytes);
    if (streams.size() > 1) check("remote_share", stream.remote ? 1 : 0, 1);
    if (stream.crosses_sockets)
      check("inter_socket_traffic", stream.bytes_per_second / 1e9, stream.bytes_per_second / 1e9);
  }
  Strings unreliable;
  for (const auto& [metric, scope] : scopes) {
    const std::string judged = metric.starts_with("memory_") ? "memory_bandwidth" : metric;
    if (faults.contains(judged)) unreliable[metric] = faults.at(judged);
    if (!checked.contains(judged) && !metric.starts_with("likwid_"))
      unreliable[metric] = "there was no known stream to check it with";
  }
  return unreliable;
}

}  // namespace numagauge
