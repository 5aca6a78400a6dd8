// Idle latency: nanoseconds a load, from one core of a cluster to memory on a bank.
#include "microbench/support/chain.hpp"
#include "microbench/support/probe.hpp"

namespace numagauge::microbench::latency {
namespace {

const Flag kPerCore{"per-core", "measure from every core, not from one of each cluster",
                    Flag::Form::toggle};
const Axis<int> kCore = integer_axis("core", "the layout's cores that measure; implies --per-core",
                                     0, kMostThreads, AxisRole::row);

Sweep per_core(Probe& probe, const Sweep& sweep, const Seating& cores) {
  const std::vector<int> clusters =
      probe.request.values(kCluster, ids_below(probe.mapping.clusters()));
  std::vector<int> chosen = probe.request.values(kCore, ids_below(static_cast<int>(cores.size())));
  for (const int core : chosen) {
    if (core >= std::ssize(cores))
      throw InputError("--core: layout {} has no core {}; choose from 0 to {}",
                       probe.mapping.layout().name, core, cores.size() - 1);
  }
  std::erase_if(chosen, [&](int core) {
    return std::count(clusters.begin(), clusters.end(), cores[core].cluster) == 0;
  });
  if (chosen.empty())
    throw InputError("none of those cores is in those clusters; leave --cluster out");
  return sweep.over(kCore, chosen)
      .over_each(kCluster,
                 [&](const Point& point) { return std::vector{cores[point[kCore]].cluster}; })
      .over(kBank, probe.request.values(kBank, ids_below(probe.mapping.banks())));
}

// The way back: from the same place in a cluster of that bank, to this cluster's bank.
std::optional<Point> mirror_of(const Point& point, const Mapping& mapping, const Seating& cores) {
  const auto first_of = [&](const auto& wanted) {
    return static_cast<int>(std::find_if(cores.begin(), cores.end(), wanted) - cores.begin());
  };
  const int there =
      first_of([&](const Seat& seat) { return mapping.bank_of(seat.cluster) == point[kBank]; });
  if (there == std::ssize(cores) || point[kBank] == mapping.bank_of(point[kCluster]))
    return std::nullopt;
  Point back =
      point.with(kCluster, cores[there].cluster).with(kBank, mapping.bank_of(point[kCluster]));
  if (!point.has(kCore)) return back;
  return back.with(kCore, there + point[kCore] - first_of([&](const Seat& seat) {
                            return seat.cluster == point[kCluster];
                          }));
}

void plan_latency(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const Seating cores = mapping.seat_all();
  Bytes usual = 0;
  for (int cluster = 0; cluster < mapping.clusters(); ++cluster)
    usual = std::max(usual, memory_sized(probe.machine, probe.one_core(cluster)));
  const Sweep start =
      Sweep()
          .over(kPages, probe.pages(mapping.clusters() * mapping.banks() <= 64 || !probe.quick()))
          .over(kSize, probe.sizes(usual));
  const bool each_core = request.toggled(kPerCore) || request.given(kCore);
  const Sweep cells = each_core ? per_core(probe, start, cores) : probe.matrix(start);
  const double window = probe.window(std::distance(cells.begin(), cells.end()), 20);

  plan.section({.also = {metric::kLatencyP99, metric::kNumaFactor, metric::kSymmetry}});
  for (const Point& point : cells) {
    const Seating core = each_core ? Seating{cores[point[kCore]]} : probe.one_core(point[kCluster]);
    const BufferSpec site = probe.buffer_at(point);
    Case& one = probe.add(point, core, site.demand(), window);
    one.batch = one["pages"] + one["size"];
    probe.tag_path(one, point[kCluster], point[kBank]);
    one.ratios.push_back({metric::kNumaFactor, metric::kLatency,
                          point.with(kBank, mapping.bank_of(point[kCluster])).name()});
    if (const auto mirror = mirror_of(point, mapping, cores))
      one.ratios.push_back({metric::kSymmetry, metric::kLatency, mirror->name()});
    one.run = [&mapping, core, site, window](Trial& trial) {
      Chase chase(trial, mapping.machine(), site);
      Latency latency;
      chase_on(trial, mapping, core, chase, [&] { latency = chase.sample(trial.window(window)); });
      trial.report(metric::kLatency, latency.mean_ns);
      trial.report(metric::kLatencyP99, latency.p99_ns);
      if (site.pages == PageKind::base) return;
      // The label must be true: a fragmented node gives base pages without a word.
      const double huge = chase.arena().huge_fraction();
      if (huge < 0.5)
        throw Skipped(
            "the kernel gave huge pages for only {:.0f}% of the buffer; as root: echo 1 > "
            "/proc/sys/vm/compact_memory",
            100 * huge);
      trial.report(metric::kHugeFraction, huge);
    };
  }
  probe.finish();
}

const Registration kRegistration({.name = "latency",
                                  .summary = "idle load latency from each cluster to each bank",
                                  .metric = metric::kLatency,
                                  .order = 10,
                                  .flags = {&kCluster, &kBank, &kPerCore, &kCore, &kSize, &kPages},
                                  .plan = plan_latency});

}  // namespace
}  // namespace numagauge::microbench::latency
