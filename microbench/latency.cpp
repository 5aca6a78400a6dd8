// Idle latency: nanoseconds a load, from one core of a cluster to memory on a bank.
//
// Why this is sound: each load yields the next address, so loads cannot overlap. The links form one
// shuffled cycle, which gives prefetchers no pattern, and the buffer dwarfs the last-level cache.
// TLB misses count towards the figure; the pages axis shows how much.
#include <algorithm>

#include "microbench/support/chase.hpp"
#include "microbench/support/probe.hpp"

namespace numagauge::microbench::latency {
namespace {

constexpr double kBudgetSeconds = 20;
// A brief preset measures a larger matrix than this with one size of page only.
constexpr int kMostCellsForBothPages = 64;

const Flag kPerCore{"per-core", "measure from every core, not from one of each cluster",
                    Flag::Form::toggle};
const Axis<int> kCore = integer_axis("core", "the layout's cores that measure; implies --per-core",
                                     0, kMostThreads, AxisRole::row);

void measure(Trial& trial, const Seating& core, const BufferSpec& buffer, double window) {
  Chase chase(trial, buffer);
  Latency latency;
  trial.measure({
      .threads = core,
      .warm_up = [&](Team&) { chase.warm_up(); },
      .body = [&](Team&) { latency = chase.sample(trial.window(window)); },
      .verify = [&](Team&) { chase.verify(); },
  });
  trial.report(metric::kLatency, latency.mean_ns);
  trial.report(metric::kLatencyP99, latency.p99_ns);
  trial.report(kBytesMoved, chase.bytes_moved());
}

std::vector<int> chosen_cores(Probe& probe, const Seating& cores) {
  const std::vector<int> clusters =
      probe.request.values(kCluster, ids_below(probe.mapping.clusters()));
  std::vector<int> chosen;
  for (const int core : probe.request.values(kCore, ids_below(static_cast<int>(cores.size())))) {
    if (core >= std::ssize(cores)) {
      throw InputError("--core: layout {} has no core {}; choose from 0 to {}",
                       probe.mapping.layout().name, core, cores.size() - 1);
    }
    if (std::count(clusters.begin(), clusters.end(), cores[core].cluster) > 0)
      chosen.push_back(core);
  }
  if (chosen.empty())
    throw InputError("none of those cores is in those clusters; leave --cluster out");
  return chosen;
}

Sweep core_by_bank(Probe& probe, const Sweep& sweep, const Seating& cores) {
  const auto its_cluster = [&](const Point& point) {
    return std::vector{cores[point[kCore]].cluster};
  };
  return sweep.over(kCore, chosen_cores(probe, cores))
      .over_each(kCluster, its_cluster)
      .over(kBank, probe.request.values(kBank, ids_below(probe.mapping.banks())));
}

int first_core_of(int cluster, const Seating& cores) {
  const auto first = std::find_if(cores.begin(), cores.end(),
                                  [&](const Seat& seat) { return seat.cluster == cluster; });
  return static_cast<int>(first - cores.begin());
}

// The way back: from the same place in a cluster of that bank, to this cluster's bank.
std::optional<Point> way_back(const Point& point, const Mapping& mapping, const Seating& cores) {
  const int own_bank = mapping.bank_of(point[kCluster]);
  const auto there = std::find_if(cores.begin(), cores.end(), [&](const Seat& seat) {
    return mapping.bank_of(seat.cluster) == point[kBank];
  });
  if (there == cores.end() || point[kBank] == own_bank) return std::nullopt;
  Point back = point.with(kCluster, there->cluster).with(kBank, own_bank);
  if (!point.has(kCore)) return back;
  const int place_in_cluster = point[kCore] - first_core_of(point[kCluster], cores);
  return back.with(kCore, first_core_of(there->cluster, cores) + place_in_cluster);
}

Sweep pages_and_sizes(Probe& probe) {
  const Mapping& mapping = probe.mapping;
  Bytes usual = 0;
  for (const int cluster : ids_below(mapping.clusters()))
    usual = std::max(usual, memory_sized(probe.machine, probe.one_core(cluster)));
  const bool both_pages =
      !probe.brief() || mapping.clusters() * mapping.banks() <= kMostCellsForBothPages;
  return Sweep()
      .over(kProbePages,
            both_pages ? probe.request.values(kProbePages, every(kPageKindNames)) : probe.pages())
      .over(kSize, probe.sizes(usual));
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const Seating cores = mapping.seat_all();
  const Sweep start = pages_and_sizes(probe);
  const bool per_core = request.toggled(kPerCore) || request.given(kCore);
  const Sweep cells = per_core ? core_by_bank(probe, start, cores) : probe.matrix(start);
  const double window = probe.window(cells.size(), kBudgetSeconds);

  plan.section({.also = {metric::kLatencyP99, metric::kNumaFactor, metric::kSymmetry}});
  for (const Point& point : cells) {
    const Seating core = per_core ? Seating{cores[point[kCore]]} : probe.one_core(point[kCluster]);
    const BufferSpec buffer = probe.buffer_at(point);
    Case& added = probe.add(point, core, buffer.demand(), window);
    added.batch = point.name_by({&kProbePages, &kSize});
    added.facts.distance = probe.distance(point[kCluster], point[kBank]);
    const Point local = point.with(kBank, mapping.bank_of(point[kCluster]));
    added.ratios.push_back({metric::kNumaFactor, metric::kLatency, local.name()});
    if (const auto back = way_back(point, mapping, cores))
      added.ratios.push_back({metric::kSymmetry, metric::kLatency, back->name()});
    added.run = [=](Trial& trial) { measure(trial, core, buffer, window); };
  }
  probe.finish();
}

const Registration kRegistration({.name = probe_name::kLatency,
                                  .summary = "idle load latency from each cluster to each bank",
                                  .metric = metric::kLatency,
                                  .order = 10,
                                  .flags = {&kCluster, &kBank, &kPerCore, &kCore, &kSize,
                                            &kProbePages},
                                  .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::latency
