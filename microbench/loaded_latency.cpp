// Loaded latency: one core chases while all others stream, at steps from idle to peak.
//
// Why this is sound: the chase is timed only while every stream is under way, and the curve is
// drawn against the bandwidth that was really reached in that same window, not against the load
// that was asked for. No stream shares the chase's CPU.
#include <set>

#include "microbench/support/chase.hpp"
#include "microbench/support/probe.hpp"
#include "microbench/support/traffic.hpp"

namespace numagauge::microbench::loaded_latency {
namespace {

constexpr double kBudgetSeconds = 15;
constexpr std::string_view kNeedsSecondCpu =
    "it needs a second CPU to make the load; widen the affinity mask";

const Axis<int> kLoad =
    integer_axis(axis_name::kLoad, "percent of the time for which the other cores stream", 0, 100);

// The first thread chases, and the others stream.
struct Setup {
  Seating seats;
  BufferSpec chain;
  TrafficSpec traffic;
  int load_percent;
  double window;
};

void measure(Trial& trial, const Setup& setup) {
  Chase chase(trial, setup.chain);
  Traffic traffic(trial, setup.traffic);
  std::vector<Load> loads(setup.seats.size());
  if (setup.load_percent > 0) loads = traffic.streams({.duty = setup.load_percent / 100.0});
  Latency latency;
  Flow flow;
  const Foreground chasing{.settle = [&] { chase.warm_up(); },
                           .measure = [&] { latency = chase.sample(trial.window(setup.window)); }};
  trial.measure({
      .threads = setup.seats,
      .body = [&](Team& team) { flow = stream_during(team, loads, chasing); },
      .verify =
          [&](Team& team) {
            chase.verify();
            traffic.finish(team);
          },
  });
  trial.report(metric::kLatency, latency.mean_ns);
  trial.report(metric::kLatencyP99, latency.p99_ns);
  // The chase moves a line with each load too, and bytes a nanosecond are gigabytes a second.
  const double chase_rate = static_cast<double>(trial.machine().line_size) / latency.mean_ns;
  trial.report(metric::kBandwidth, flow.gigabytes_per_second() + chase_rate);
  trial.report(kBytesMoved, traffic.bytes_moved() + chase.bytes_moved());
}

// A stream on the chase's own CPU would show as latency.
Seating one_thread_a_cpu(const Mapping& mapping) {
  Seating seats;
  std::set<int> taken;
  for (const Seat& seat : mapping.seat_all()) {
    const bool is_free = taken.insert(seat.cpu).second;
    if (is_free) seats.push_back(seat);
  }
  return seats;
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const Seating seats = one_thread_a_cpu(mapping);
  const Seating chasing_core = probe.one_core(0);
  const Bytes usual_chain = memory_sized(probe.machine, chasing_core);
  const Bytes usual = usual_chain + probe.memory_sized_by_node(seats);
  const std::vector mixes{Operation::read, Operation::triad, Operation::copy};
  const Sweep sweep = Sweep()
                          .over(kProbePages, probe.pages())
                          .over(kSize, probe.sizes(usual))
                          .over(kPath, probe.paths({Path::local, Path::remote}))
                          .over(kOperation, request.values(kOperation, mixes))
                          .over(kLoad, request.values(kLoad, {0, 2, 5, 10, 20, 35, 60, 100}));
  const double window = probe.window(sweep.size(), kBudgetSeconds);

  plan.section({.also = {metric::kBandwidth, metric::kLatencyP99},
                .x = kLoad.name,
                .series = kOperation.name,
                .x_metric = metric::kBandwidth});
  for (const Point& point : sweep) {
    const std::optional<std::vector<int>> banks = probe.banks_on(point[kPath]);
    if (!banks || seats.size() < 2) {
      const std::string reason(banks ? kNeedsSecondCpu : kNeedsSecondNode);
      probe.add(point, seats, {{kNowhere, point[kSize]}}, 0).skip_if(reason);
      continue;
    }
    // The working set is shared between the chase and the streams as their default sizes are.
    const auto chain_bytes =
        static_cast<Bytes>(static_cast<double>(point[kSize]) * static_cast<double>(usual_chain) /
                           static_cast<double>(usual));
    Setup setup{.seats = seats,
                .chain = {probe.on_bank(banks->front()),
                          round_up(std::max<Bytes>(chain_bytes, 1), kKiB), point[kProbePages]},
                .traffic = {point[kOperation], nodes_by_cluster(seats, mapping, *banks),
                            point[kSize] - chain_bytes, point[kProbePages]},
                .load_percent = point[kLoad],
                .window = window};
    setup.traffic.nodes.front().clear();
    Demand demand = setup.traffic.demand();
    add_demand(demand, setup.chain.nodes, setup.chain.size);
    Case& added = probe.add(point, seats, demand, window);
    added.set_working_set(setup.chain.size, chasing_core);
    added.batch = point.name_by({&kProbePages, &kSize, &kPath, &kOperation});
    added.run = [setup](Trial& trial) { measure(trial, setup); };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = probe_name::kLoadedLatency,
     .summary = "latency against achieved bandwidth, from idle to peak",
     .metric = metric::kLatency,
     .order = 60,
     .flags = {&kPath, &kOperation, &kLoad, &kSize, &kProbePages},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::loaded_latency
