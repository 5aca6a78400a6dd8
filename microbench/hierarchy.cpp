// The memory hierarchy: latency against the size of the working set, and the thesis's figure 5.3,
// the cost of a load relative to the scratchpad's by the share of loads that miss.
//
// Why this is sound: the chase of `latency` is warmed until the caches hold what they would in a
// long run, so each plateau of the curve is one level. For a miss rate, a chase in a
// scratchpad-sized set and one in memory take turns as a single dependent chain, so their loads
// cannot overlap either.
#include <algorithm>

#include "microbench/support/chase.hpp"
#include "microbench/support/probe.hpp"

namespace numagauge::microbench::hierarchy {
namespace {

constexpr double kBudgetSeconds = 4;

const Axis<int> kMissRate = integer_axis(
    "miss-rate", "percent of loads that go to memory; the others go to a scratchpad-sized set", 0,
    100);

void measure_size(Trial& trial, const Seating& core, const BufferSpec& buffer, double window) {
  Chase chase(trial, buffer);
  Latency latency;
  trial.measure({
      .threads = core,
      .warm_up = [&](Team&) { chase.warm_up(); },
      .body = [&](Team&) { latency = chase.sample(trial.window(window)); },
      .verify = [&](Team&) { chase.verify(); },
  });
  trial.report(metric::kLatency, latency.mean_ns);
}

void measure_miss_rate(Trial& trial, const Seating& core, const BufferSpec& memory,
                       const BufferSpec& scratchpad, int miss_percent, double window) {
  Chase misses(trial, memory);
  Chase hits(trial, scratchpad, Chain::kShuffled, "scratchpad");
  double hit_ns = 0;
  double mixed_ns = 0;
  trial.measure({
      .threads = core,
      .warm_up =
          [&](Team&) {
            misses.warm_up();
            hits.warm_up();
            hit_ns = misses.sample_mixed_ns(hits, 0, window / 4);
          },
      .body =
          [&](Team&) {
            mixed_ns = misses.sample_mixed_ns(hits, miss_percent, trial.window(window));
          },
      .verify =
          [&](Team&) {
            misses.verify();
            hits.verify();
          },
  });
  trial.report(metric::kLatency, mixed_ns);
  trial.report(metric::kRelativeCost, mixed_ns / hit_ns);
}

std::string smallest_cache_for(Bytes size, const Machine& machine, int cpu) {
  for (const Cache& cache : machine.caches) {
    if (cache.size >= size && std::count(cache.cpus.begin(), cache.cpus.end(), cpu) > 0)
      return fmt::format("L{}", cache.level);
  }
  return "cache";
}

void plan_sizes(Probe& probe, const Sweep& sweep, double window) {
  probe.plan.section({.title = "by working set", .x = kSize.name, .reading = Reading::levels});
  for (const Point& point : sweep) {
    const Seating core = probe.one_core(point[kCluster]);
    const BufferSpec buffer = probe.buffer_at(point);
    const double warming = warming_seconds(buffer.size, probe.machine, core);
    Case& added = probe.add(point, core, buffer.demand(), window + warming);
    added.facts.fits_cache = smallest_cache_for(buffer.size, probe.machine, core.front().cpu);
    added.run = [=](Trial& trial) { measure_size(trial, core, buffer, window); };
  }
}

void plan_miss_rates(Probe& probe, const Sweep& paths, double window) {
  probe.plan.section({.title = "by miss rate",
                      .metric = metric::kRelativeCost,
                      .also = {metric::kLatency},
                      .x = kMissRate.name});
  const std::vector<int> rates = probe.request.values(kMissRate, {0, 10, 25, 50, 75, 100});
  for (const Point& point : paths.over(kMissRate, rates)) {
    const Seating core = probe.one_core(point[kCluster]);
    const BufferSpec memory = probe.buffer_at(point);
    const BufferSpec scratchpad{probe.on_bank(probe.mapping.bank_of(point[kCluster])),
                                probe.mapping.layout().scratchpad, point[kProbePages]};
    Case& added = probe.add(point, core, memory.demand(), 2 * window);
    added.run = [=](Trial& trial) {
      measure_miss_rate(trial, core, memory, scratchpad, point[kMissRate], window);
    };
  }
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Sweep paths = probe.own_paths(Sweep().over(kProbePages, probe.pages()));
  // A list of sizes is the curve. A single size is the whole working set, and so the curve's end.
  std::vector<Bytes> sizes = probe.sizes_for_one_core();
  const Bytes largest = *std::max_element(sizes.begin(), sizes.end());
  if (sizes.size() == 1) sizes = sizes_up_to(largest, SizeSteps::half_octaves);
  const BufferSpec largest_buffer = probe.buffer_at(paths.begin()->with(kSize, largest));
  if (const auto refusal = request.room.refusal(largest_buffer.demand())) {
    throw InputError("--size {} does not fit its bank: {}; choose a smaller size",
                     exact_size(largest), *refusal);
  }
  const double window = probe.window(sizes.size(), kBudgetSeconds);
  plan_sizes(probe, paths.over(kSize, sizes), window);
  plan_miss_rates(probe, paths.over(kSize, {largest}), window);
}

const Registration kRegistration(
    {.name = "hierarchy",
     .summary = "latency from 1 KiB to memory-sized, with the cache levels; cost by miss rate",
     .metric = metric::kLatency,
     .order = 20,
     .flags = {&kCluster, &kBank, &kSize, &kMissRate, &kProbePages},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::hierarchy
