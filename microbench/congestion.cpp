// The thesis's section 5.2: clusters fetch from banks in a pattern, first each alone and then all
// at once. What is lost between the two is congestion, in the interconnect or at the controller.
#include <cstring>

#include "microbench/support/probe.hpp"
#include "microbench/support/traffic.hpp"
#include "placement/work/partition.hpp"
#include "topology/patterns.hpp"

namespace numagauge::microbench::congestion {
namespace {

enum class Cores { one, all };
const Axis<Pattern> kPattern =
    choice_axis("pattern", "which bank each cluster fetches from", kPatternNames);
const Axis<Cores> kCores = choice_axis("cores", "the cores of each cluster that fetch",
                                       Names<Cores>{"number of cores", {"one", "all"}});
const Axis<int> kCompute =
    integer_axis("compute", "nanoseconds of work between two transfers (0)", 0, 1'000'000);

struct Setup {
  const Mapping& mapping;
  Seating seats;
  TrafficSpec spec;
  Bytes transfer;
  double compute_seconds;
  double window;
};

Load fetcher(const Setup& setup, Slice& slice, const Buffer& pad) {
  return {[&setup, &slice, &pad] {
    Bytes moved = 0;
    do {
      const Run run = slice.next(setup.transfer);
      std::memcpy(pad.data(), run.arrays[0], run.bytes);
      check_transfer(pad.data(), run);
      if (setup.compute_seconds > 0) {
        for (const Stopwatch watch; watch.seconds() < setup.compute_seconds;) {
        }
      }
      moved += run.bytes;
    } while (moved < 64 * kKiB && setup.compute_seconds == 0);
    return moved;
  }};
}

void run_pattern(const Setup& setup, Trial& trial) {
  Team team(setup.mapping, setup.seats, Runtime::pthreads);
  Traffic traffic(trial, setup.mapping.machine(), setup.spec);
  const std::vector<Buffer> pads = make_scratchpads(setup.mapping, setup.seats, setup.transfer);
  const std::vector<Part> parts = empty_parts(setup.seats);

  // Alone, a cluster has its bank's whole buffer: its own share might fit a cache that it shares.
  double alone = 0;
  for (const Part& part : parts) {
    std::vector<Slice> slices(part.threads.size());
    std::vector<Load> loads(team.size());
    for (std::size_t member = 0, thread = part.threads.begin; member < slices.size();
         ++member, ++thread) {
      slices[member] = traffic.slice(thread, member, slices.size());
      loads[thread] = fetcher(setup, slices[member], pads[thread]);
    }
    if (!setup.spec.bypass_caches) stream_for(team, loads, setup.window);
    alone += stream_for(team, loads, setup.window).gigabytes_per_second();
  }

  std::vector<Load> loads;
  for (int thread = 0; thread < team.size(); ++thread)
    loads.push_back(fetcher(setup, traffic.own_slice(thread), pads[thread]));
  if (!setup.spec.bypass_caches) stream_for(team, loads, setup.window);
  double together = 0;
  trial.timed(team, [&] {
    together = stream_for(team, loads, trial.window(2 * setup.window)).gigabytes_per_second();
    return 1;
  });
  trial.report(metric::kBandwidth, together);
  trial.report(metric::kUncongestedBandwidth, alone);
  trial.report(metric::kSlowdown, alone / together);
  const std::vector<int> found = traffic.finish();
  for (const Part& part : parts)
    trial.report(metric::kPageNodeCluster, part.cluster, found[part.threads.begin]);
}

std::string where_it_stays(const Mapping& mapping, Pattern pattern, const std::vector<int>& banks) {
  int at_home = 0;
  for (int cluster = 0; cluster < std::ssize(banks); ++cluster)
    at_home += mapping.node_of_bank(banks[cluster]) == mapping.node_of_cluster(cluster) ? 1 : 0;
  if (pattern == Pattern::nearest || at_home == 0) return "";
  if (at_home == mapping.clusters()) return "stays on its node";
  return pattern == Pattern::same_bank ? "" : "partly stays on its node";
}

void plan_congestion(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const auto seats_of = [&](Cores cores) {
    return cores == Cores::all ? mapping.seat_all() : mapping.seat(mapping.clusters());
  };
  const Sweep sweep = Sweep()
                          .over(kPages, probe.pages())
                          .over(kSize, probe.sizes(probe.memory_sized_by_node(mapping.seat_all())))
                          .over(kTransfer, request.values(kTransfer, {kThesisTransfer}))
                          .over(kCompute, request.values(kCompute, {0}))
                          .over(kCores, request.values(kCores, {Cores::one, Cores::all}))
                          .over(kPattern, request.values(kPattern, every(kPatternNames)));
  const double window =
      probe.window(std::distance(sweep.begin(), sweep.end()) * (mapping.clusters() + 2), 15);
  plan.section(
      {.also = {metric::kSlowdown, metric::kNumaFactor}, .x = "pattern", .series = "cores"});
  for (const Point& point : sweep) {
    const Seating seats = seats_of(point[kCores]);
    const std::vector<int> banks = pattern_banks(mapping, point[kPattern]);
    if (banks.empty()) {
      probe.add(point, seats, {{kNowhere, point[kSize]}}, 0)
          .skip_if(fmt::format("{}, or try the patterns with --layout 16-srp", kNeedsSecondNode));
      continue;
    }
    const TrafficSpec spec{Operation::read, nodes_by_cluster(seats, mapping, banks), point[kSize],
                           point[kPages], !is_cache_resident(point[kSize], probe.machine, seats)};
    Case& one = probe.add(point, seats, spec.demand(), window * (mapping.clusters() + 2));
    one.batch = one["pages"] + one["size"];
    one.facts.note = where_it_stays(mapping, point[kPattern], banks);
    one.ratios = {{metric::kNumaFactor, metric::kBandwidth,
                   point.with(kPattern, Pattern::nearest).name(), true}};
    one.run = [setup = Setup{mapping, seats, spec, point[kTransfer], point[kCompute] * 1e-9,
                             window}](Trial& trial) { run_pattern(setup, trial); };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = "congestion",
     .summary = "what simultaneous traffic costs, on each of the thesis's paths",
     .metric = metric::kBandwidth,
     .order = 40,
     .flags = {&kPattern, &kCores, &kCompute, &kTransfer, &kSize, &kPages},
     .plan = plan_congestion});

}  // namespace
}  // namespace numagauge::microbench::congestion
