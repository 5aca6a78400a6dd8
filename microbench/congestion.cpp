// The thesis's section 5.2: clusters fetch from banks in a pattern, first each alone and then all
// at once. What is lost between the two is congestion, in the interconnect or at the controller.
//
// Why this is sound: both phases use the same threads, buffers and transfers, and follow each other
// within one repetition, so drift in the machine cancels in their ratio. What one phase has read
// is evicted before the next, which also starts beyond it, so neither is served from the caches.
#include <cstring>

#include "microbench/support/probe.hpp"
#include "microbench/support/scratchpads.hpp"
#include "microbench/support/traffic.hpp"
#include "placement/work/partition.hpp"
#include "topology/patterns.hpp"

namespace numagauge::microbench::congestion {
namespace {

constexpr double kBudgetSeconds = 10;
// Each cluster alone gets one window, and the main figure, all together, this many.
constexpr int kWindowsTogether = 2;
// Transfers are taken together up to this, so that reading the clock does not show.
constexpr Bytes kLeastStep = 64 * kKiB;

enum class Cores { one, all };
const Axis<Pattern> kPattern =
    choice_axis("pattern", "which bank each cluster fetches from", kPatternNames);
const Axis<Cores> kCores = choice_axis("cores", "the cores of each cluster that fetch",
                                       Names<Cores>{"number of cores", {"one", "all"}});
const Axis<int> kCompute =
    integer_axis("compute", "nanoseconds of work between two transfers (0)", 0, 1'000'000);

struct Setup {
  Seating seats;
  TrafficSpec traffic;
  Bytes transfer;
  double compute_seconds;
  double window;
};

Bytes fetch(Slice& slice, Bytes length, std::byte* scratchpad) {
  const Run run = slice.next(length);
  std::memcpy(scratchpad, run.arrays[0], run.bytes);
  check_transfer(scratchpad, run);
  return run.bytes;
}

void compute_for(double seconds) {
  const Stopwatch watch;
  while (watch.seconds() < seconds) {
  }
}

Load fetcher(const Setup& setup, Slice& slice, std::byte* scratchpad) {
  const auto step = [&setup, &slice, scratchpad] {
    Bytes moved = fetch(slice, setup.transfer, scratchpad);
    if (setup.compute_seconds > 0) {
      compute_for(setup.compute_seconds);
      return moved;
    }
    while (moved < kLeastStep) moved += fetch(slice, setup.transfer, scratchpad);
    return moved;
  };
  return {step};
}

// Alone, a cluster has its bank's whole buffer: its own share might fit a cache that it shares.
double gigabytes_per_second_alone(const Setup& setup, const Part& cluster, Team& team,
                                  Traffic& traffic, const Scratchpads& scratchpads) {
  const std::size_t members = cluster.threads.size();
  std::vector<Slice> slices(team.size());
  std::vector<Load> loads(team.size());
  for (std::size_t member = 0; member < members; ++member) {
    const std::size_t thread = cluster.threads.begin + member;
    slices[thread] = traffic.share_of_buffer(thread, member, members);
    loads[thread] = fetcher(setup, slices[thread], scratchpads.of(thread));
  }
  traffic.warm_up(team, loads);
  const Flow flow = stream_for(team, loads, setup.window);
  traffic.leave_behind(team, slices);
  return flow.gigabytes_per_second();
}

void measure(Trial& trial, const Setup& setup) {
  Traffic traffic(trial, setup.traffic);
  const Scratchpads scratchpads(trial.mapping(), setup.seats, setup.transfer);
  const std::vector<Part> clusters = empty_parts(setup.seats);
  std::vector<Load> loads;
  for (std::size_t thread = 0; thread < setup.seats.size(); ++thread)
    loads.push_back(fetcher(setup, traffic.own_slice(thread), scratchpads.of(thread)));

  double sum_alone = 0;
  Flow together;
  trial.measure({
      .threads = setup.seats,
      .warm_up =
          [&](Team& team) {
            for (const Part& cluster : clusters)
              sum_alone += gigabytes_per_second_alone(setup, cluster, team, traffic, scratchpads);
            traffic.warm_up(team, loads);
          },
      .body =
          [&](Team& team) {
            together = stream_for(team, loads, trial.window(kWindowsTogether * setup.window));
          },
      .verify = [&](Team& team) { traffic.finish(team); },
  });
  trial.report(metric::kBandwidth, together.gigabytes_per_second());
  trial.report(metric::kUncongestedBandwidth, sum_alone);
  trial.report(metric::kSlowdown, sum_alone / together.gigabytes_per_second());
  trial.report(kBytesMoved, traffic.bytes_moved());
  const std::vector<int> nodes = traffic.page_nodes();
  for (const Part& part : clusters)
    trial.report(metric::kPageNodeCluster, part.cluster, nodes[part.threads.begin]);
}

// Where clusters share a node, a pattern that is meant to be remote may not be.
std::string note_on_staying(const Mapping& mapping, Pattern pattern,
                            const std::vector<int>& banks) {
  int at_home = 0;
  for (const int cluster : ids_below(mapping.clusters())) {
    if (mapping.node_of_bank(banks[cluster]) == mapping.node_of_cluster(cluster)) ++at_home;
  }
  if (pattern == Pattern::nearest || at_home == 0) return "";
  if (at_home == mapping.clusters()) return "stays on its node";
  return pattern == Pattern::same_bank ? "" : "partly stays on its node";
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const Sweep sweep = Sweep()
                          .over(kProbePages, probe.pages())
                          .over(kSize, probe.sizes(probe.memory_sized_by_node(mapping.seat_all())))
                          .over(kTransfer, request.values(kTransfer, {kUsualTransfer}))
                          .over(kCompute, request.values(kCompute, {0}))
                          .over(kCores, request.values(kCores, {Cores::one, Cores::all}))
                          .over(kPattern, request.values(kPattern, every(kPatternNames)));
  const int windows = mapping.clusters() + kWindowsTogether;
  const double window = probe.window(sweep.size() * windows, kBudgetSeconds);

  plan.section({.also = {metric::kSlowdown, metric::kNumaFactor},
                .x = kPattern.name,
                .series = kCores.name});
  for (const Point& point : sweep) {
    const Seating seats =
        point[kCores] == Cores::all ? mapping.seat_all() : mapping.seat(mapping.clusters());
    const std::vector<int> banks = pattern_banks(mapping, point[kPattern]);
    if (banks.empty()) {
      Case& added = probe.add(point, seats, {{kNowhere, point[kSize]}}, 0);
      added.skip_if(fmt::format("{}, or try the patterns with --layout 16-srp", kNeedsSecondNode));
      continue;
    }
    const Setup setup{
        .seats = seats,
        .traffic = {.nodes = nodes_by_cluster(seats, mapping, banks),
                    .size = point[kSize],
                    .pages = point[kProbePages],
                    .bypass_caches = !is_cache_resident(point[kSize], probe.machine, seats)},
        .transfer = point[kTransfer],
        .compute_seconds = point[kCompute] * 1e-9,
        .window = window};
    Case& added = probe.add(point, seats, setup.traffic.demand(), window * windows);
    added.batch = point.name_by({&kProbePages, &kSize});
    added.facts.note = note_on_staying(mapping, point[kPattern], banks);
    added.ratios = {{.name = metric::kNumaFactor,
                     .metric = metric::kBandwidth,
                     .reference = point.with(kPattern, Pattern::nearest).name(),
                     .inverse = true}};
    added.run = [setup](Trial& trial) { measure(trial, setup); };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = "congestion",
     .summary = "what simultaneous traffic costs, on each of the thesis's paths",
     .metric = metric::kBandwidth,
     .order = 40,
     .flags = {&kPattern, &kCores, &kCompute, &kTransfer, &kSize, &kProbePages},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::congestion
