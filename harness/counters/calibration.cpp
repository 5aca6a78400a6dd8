#include "harness/counters/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "harness/counters/groups.hpp"
#include "results/records/metrics.hpp"

namespace numagauge {
namespace {

// Cache hits, page walks and other jobs move a count by some percent. A wrong event is off by more.
constexpr double kToleratedError = 0.2;
// Where nothing is to be counted, a count may be this share of the run's reads.
constexpr double kToleratedStray = 0.1;

// What counts as remote. Some processors tell only sockets apart, and not the nodes within one.
enum class RemoteMeans { other_node, other_socket };

// One thing that a run shows about a metric.
struct Observation {
  std::string metric;
  double counted = 0;         // as a share of what the run read
  bool should_count = false;  // all of that, or else nothing
};

// A count of 0 is absent from the measures.
double counted_value(const KnownRun& run, const std::string& name) {
  const auto found = std::ranges::find(run.counted, name, &Measure::name);
  return found == run.counted.end() ? 0 : found->value;
}

std::vector<Observation> observe_chase(const KnownRun& run, RemoteMeans remote_means) {
  using Place = KnownRun::Place;
  const bool is_remote =
      run.place == Place::other_socket ||
      (run.place == Place::own_socket && remote_means == RemoteMeans::other_node);
  const bool is_local = !is_remote && run.place != Place::cache;
  const auto observation = [&](const Metric& accesses, bool should_count) {
    return Observation{accesses, counted_value(run, accesses) / kLinesPerGigabyte, should_count};
  };
  return {observation(metric::kLocalAccesses, is_local),
          observation(metric::kRemoteAccesses, is_remote)};
}

std::vector<Observation> observe_stream(const KnownRun& run) {
  const bool reads_memory = run.place != KnownRun::Place::cache;
  double on_all_sockets = 0;
  for (const Measure& measure : run.counted) {
    if (MetricName(metric::kMemoryVolumeSocket).has_member(measure.name)) {
      on_all_sockets += measure.value;
    }
  }
  const bool crosses_sockets = run.place == KnownRun::Place::other_socket;
  const double on_links = counted_value(run, metric::kInterSocketTraffic);
  const bool took_two_links =
      crosses_sockets && run.may_take_two_links && std::round(on_links) == 2;
  std::vector<Observation> observations{
      {metric::kMemoryVolume, on_all_sockets, reads_memory},
      {metric::kInterSocketTraffic, took_two_links ? on_links / 2 : on_links, crosses_sockets}};
  if (reads_memory && run.socket >= 0) {
    const std::string own_socket = metric::kMemoryVolumeSocket.of(run.socket, 0).name;
    observations.push_back({metric::kMemoryVolume, counted_value(run, own_socket), true});
  }
  return observations;
}

std::string describe_run(const KnownRun& run) {
  const std::string_view walk = run.walk == KnownRun::Walk::chase ? "chase" : "stream";
  if (run.place == KnownRun::Place::cache) return fmt::format("a {} within the caches", walk);
  return fmt::format("a {} from CPU {} to node {}", walk, run.cpu, run.node);
}

std::optional<std::string> miscount(const Observation& seen, const KnownRun& run) {
  const bool is_right = seen.should_count ? std::abs(seen.counted - 1) <= kToleratedError
                                          : seen.counted <= kToleratedStray;
  if (is_right) return std::nullopt;
  return fmt::format("it counted {:.0f}% of {}, where {} is right", 100 * seen.counted,
                     describe_run(run), seen.should_count ? "100%" : "0%");
}

// What all runs show, by the metric that they observe.
struct Observations {
  Strings first_miscounts;
  std::set<std::string> exercised;  // some run should have made it count
  std::map<std::string, std::set<int>> miscounted_special_nodes;

  bool faults_locality() const {
    return first_miscounts.contains(metric::kLocalAccesses) ||
           first_miscounts.contains(metric::kRemoteAccesses);
  }
};

Observations observe_all(const std::vector<KnownRun>& runs, RemoteMeans remote_means) {
  Observations all;
  for (const KnownRun& run : runs) {
    const bool is_chase = run.walk == KnownRun::Walk::chase;
    for (const Observation& seen :
         is_chase ? observe_chase(run, remote_means) : observe_stream(run)) {
      const std::optional<std::string> fault = miscount(seen, run);
      if (!run.is_main_memory) {
        if (fault) all.miscounted_special_nodes[seen.metric].insert(run.node);
        continue;
      }
      if (seen.should_count) all.exercised.insert(seen.metric);
      if (fault) all.first_miscounts.try_emplace(seen.metric, *fault);
    }
  }
  return all;
}

// The observed metrics with which this one stands or falls, since it comes from the same events.
std::vector<std::string> observed_for(const std::string& name) {
  if (name == metric::kRemoteShare.name) return {metric::kLocalAccesses, metric::kRemoteAccesses};
  if (name.starts_with(metric::kMemoryBandwidth.name) ||
      name.starts_with(metric::kMemoryVolume.name)) {
    return {metric::kMemoryVolume};
  }
  return {name};
}

bool is_of_locality(const std::string& name) {
  return name == metric::kLocalAccesses.name || name == metric::kRemoteAccesses.name ||
         name == metric::kRemoteShare.name;
}

}  // namespace

Calibration judge_counts(const Strings& scopes, const std::vector<KnownRun>& runs) {
  const Observations by_node = observe_all(runs, RemoteMeans::other_node);
  const Observations by_socket = observe_all(runs, RemoteMeans::other_socket);
  // Without a second socket, a dead remote counter would pass as one that tells sockets apart.
  const bool tells_only_sockets = by_node.faults_locality() && !by_socket.faults_locality() &&
                                  by_socket.exercised.contains(metric::kRemoteAccesses);
  const Observations& all = tells_only_sockets ? by_socket : by_node;

  Calibration calibration;
  for (const auto& [name, scope] : scopes) {
    if (name.starts_with(kUncalibratedPrefix)) continue;
    std::set<int> special_nodes;
    for (const std::string& observed : observed_for(name)) {
      if (all.first_miscounts.contains(observed)) {
        calibration.wrong.try_emplace(name, all.first_miscounts.at(observed));
      } else if (!all.exercised.contains(observed)) {
        calibration.unchecked[name] = "there was no such traffic here to check it with";
      }
      if (all.miscounted_special_nodes.contains(observed)) {
        const std::set<int>& nodes = all.miscounted_special_nodes.at(observed);
        special_nodes.insert(nodes.begin(), nodes.end());
      }
    }
    std::vector<std::string> remarks;
    if (tells_only_sockets && is_of_locality(name)) {
      remarks.emplace_back("every node of a core's own socket counts as local");
    }
    if (!special_nodes.empty()) {
      remarks.push_back("wrong for memory on node " +
                        format_ids({special_nodes.begin(), special_nodes.end()}));
    }
    if (!remarks.empty()) calibration.remarks[name] = join(remarks, "; ");
  }
  return calibration;
}

}  // namespace numagauge
