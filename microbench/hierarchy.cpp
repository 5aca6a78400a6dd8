// Latency against the size of the working set, and the thesis's figure 5.3: the cost of a load
// relative to the scratchpad's, by the share of loads that miss.
#include "microbench/support/chain.hpp"
#include "microbench/support/probe.hpp"

namespace numagauge::microbench::hierarchy {
namespace {

const Axis<int> kMissRate = integer_axis(
    "miss-rate", "percent of loads that go to memory; the others go to a scratchpad-sized set", 0,
    100);

std::string smallest_cache_for(Bytes size, const Machine& machine, int cpu) {
  for (const Cache& cache : machine.caches) {
    if (cache.size >= size && std::count(cache.cpus.begin(), cache.cpus.end(), cpu) > 0)
      return fmt::format("L{}", cache.level);
  }
  return "cache";
}

void plan_hierarchy(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const Sweep paths = probe.own_paths(Sweep().over(kPages, probe.pages()));
  // One size is the largest of the curve, as it is the whole working set; a list is the curve.
  std::vector<Bytes> sizes = probe.sizes(memory_sized(probe.machine, probe.one_core(0)));
  const Bytes largest = *std::max_element(sizes.begin(), sizes.end());
  if (const auto refusal =
          request.room.refusal(probe.buffer_at(paths.begin()->with(kSize, largest)).demand())) {
    throw InputError("--size {} does not fit its bank: {}; choose a smaller size",
                     exact_size(largest), *refusal);
  }
  if (sizes.size() == 1) sizes = sizes_up_to(largest, SizeSteps::half_octaves);
  const double window = probe.window(sizes.size(), 4);

  plan.section({.title = "by working set", .x = "size", .reading = Reading::levels});
  for (const Point& point : paths.over(kSize, sizes)) {
    const Seating core = probe.one_core(point[kCluster]);
    const BufferSpec site = probe.buffer_at(point);
    Case& one = probe.add(point, core, site.demand(),
                          window + warming_seconds(site.size, probe.machine, core));
    one.facts.fits_cache = smallest_cache_for(site.size, probe.machine, core.front().cpu);
    one.run = [&mapping, core, site, window](Trial& trial) {
      Chase chase(trial, mapping.machine(), site);
      chase_on(trial, mapping, core, chase,
               [&] { trial.report(metric::kLatency, chase.sample(trial.window(window)).mean_ns); });
    };
  }

  plan.section({.title = "by miss rate",
                .metric = metric::kRelativeCost,
                .also = {metric::kLatency},
                .x = "miss-rate"});
  for (const Point& point :
       paths.over(kSize, {largest})
           .over(kMissRate, request.values(kMissRate, {0, 10, 25, 50, 75, 100}))) {
    const Seating core = probe.one_core(point[kCluster]);
    const BufferSpec site = probe.buffer_at(point);
    const BufferSpec pad{{{mapping.node_of_cluster(point[kCluster]), 1}},
                         mapping.layout().scratchpad,
                         point[kPages]};
    probe.add(point, core, site.demand(), 2 * window).run =
        [&mapping, core, site, pad, window, rate = point[kMissRate]](Trial& trial) {
          Chase cold(trial, mapping.machine(), site);
          Chase hot(trial, mapping.machine(), pad);
          chase_on(trial, mapping, core, cold, [&] {
            hot.warm(pad.size);
            const double in_pad = cold.sample_mixed_ns(hot, 0, window / 4);
            const double mixed = cold.sample_mixed_ns(hot, rate, trial.window(window));
            trial.report(metric::kLatency, mixed);
            trial.report(metric::kRelativeCost, mixed / in_pad);
          });
        };
  }
}

const Registration kRegistration(
    {.name = "hierarchy",
     .summary = "latency from 1 KiB to memory-sized, with the cache levels; cost by miss rate",
     .metric = metric::kLatency,
     .order = 20,
     .flags = {&kCluster, &kBank, &kSize, &kMissRate, &kPages},
     .plan = plan_hierarchy});

}  // namespace
}  // namespace numagauge::microbench::hierarchy
