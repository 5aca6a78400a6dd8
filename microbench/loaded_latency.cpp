// One core chases while all others stream, at steps from idle to peak. The curve is latency against
// the bandwidth that was really reached.
#include "microbench/support/chain.hpp"
#include "microbench/support/probe.hpp"
#include "microbench/support/traffic.hpp"
#include "topology/patterns.hpp"

namespace numagauge::microbench::loaded_latency {
namespace {

enum class Path { local, remote };
const Axis<Path> kPath = choice_axis("path", "every cluster uses its own bank, or the opposite one",
                                     Names<Path>{"path", {"local", "remote"}});
const Axis<int> kLoad =
    integer_axis("load", "percent of the time for which the other cores stream", 0, 100);

// Short enough that a paced load is smooth rather than bursts.
constexpr Bytes kPacedStep = 16 * kKiB;

void run_loaded(Trial& trial, const Mapping& mapping, const Seating& seats, const BufferSpec& site,
                const TrafficSpec& spec, int load, double window) {
  Team team(mapping, seats, Runtime::pthreads);
  Chase chase(trial, mapping.machine(), site);
  Traffic traffic(trial, mapping.machine(), spec);
  chase.arena().check();
  const std::vector<Load> loads =
      load == 0 ? std::vector<Load>(seats.size())
                : traffic.streams(load == 100 ? 16 * kPacedStep : kPacedStep, {load / 100.0});
  Latency latency;
  Flow flow;
  trial.timed(team, [&] {
    flow = stream_during(
        team, loads, [&] { chase.warm(mapping.machine().cache_reach({seats.front().cpu})); },
        [&] { latency = chase.sample(trial.window(window)); });
    return 1;
  });
  trial.report(metric::kLatency, latency.mean_ns);
  trial.report(metric::kLatencyP99, latency.p99_ns);
  // The chase moves a line with each load too.
  trial.report(metric::kBandwidth,
               flow.gigabytes_per_second() +
                   static_cast<double>(mapping.machine().line_size) / latency.mean_ns);
  traffic.finish();
  trial.report(metric::kPageNode, chase.arena().check());
  trial.report(metric::kCpuNode, current_node());
}

void plan_loaded_latency(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  // A stream on the chase's own CPU would show as latency.
  Seating seats = mapping.seat_all();
  std::set<int> cpus;
  std::erase_if(seats, [&](const Seat& seat) { return !cpus.insert(seat.cpu).second; });
  const Seating core = probe.one_core(0);
  const Bytes chain_size = memory_sized(probe.machine, core);
  const Bytes usual = chain_size + probe.memory_sized_by_node(seats);

  const std::vector mixes{Operation::read, Operation::triad, Operation::copy};
  const Sweep sweep = Sweep()
                          .over(kPages, probe.pages())
                          .over(kSize, probe.sizes(usual))
                          .over(kPath, request.values(kPath, {Path::local, Path::remote}))
                          .over(kOperation, request.values(kOperation, mixes))
                          .over(kLoad, request.values(kLoad, {0, 2, 5, 10, 20, 35, 60, 100}));
  plan.section({.also = {metric::kBandwidth, metric::kLatencyP99},
                .x = "load",
                .series = "operation",
                .x_metric = metric::kBandwidth});
  for (const Point& point : sweep) {
    const std::vector<int> banks =
        pattern_banks(mapping, point[kPath] == Path::local ? Pattern::nearest : Pattern::opposite);
    const bool lacks_node =
        point[kPath] == Path::remote &&
        (banks.empty() || mapping.node_of_bank(banks[0]) == mapping.node_of_cluster(0));
    if (lacks_node || seats.size() < 2) {
      probe.add(point, seats, {{kNowhere, point[kSize]}}, 0)
          .skip_if(std::string(
              lacks_node ? kNeedsSecondNode
                         : "it needs a second CPU to make the load; widen the affinity mask"));
      continue;
    }
    // The working set is shared between the chase and the streams as their default sizes are.
    const auto share =
        static_cast<Bytes>(static_cast<double>(point[kSize]) * static_cast<double>(chain_size) /
                           static_cast<double>(usual));
    const BufferSpec site{{{mapping.node_of_bank(banks[0]), 1}},
                          round_up(std::max<Bytes>(share, 1), kKiB),
                          point[kPages]};
    TrafficSpec spec{point[kOperation], nodes_by_cluster(seats, mapping, banks),
                     point[kSize] - share, point[kPages]};
    spec.nodes.front().clear();
    Demand demand = spec.demand();
    add_demand(demand, site.nodes, site.size);
    const double window = probe.window(std::distance(sweep.begin(), sweep.end()), 15);
    Case& one = probe.add(point, seats, demand, window);
    one.cache_resident = is_cache_resident(site.size, probe.machine, core);
    one.batch = one["pages"] + one["size"] + one["path"] + one["operation"];
    one.run = [&mapping, seats, site, spec, window, load = point[kLoad]](Trial& trial) {
      run_loaded(trial, mapping, seats, site, spec, load, window);
    };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = "loaded-latency",
     .summary = "latency against achieved bandwidth, from idle to peak",
     .metric = metric::kLatency,
     .order = 60,
     .flags = {&kPath, &kOperation, &kLoad, &kSize, &kPages},
     .plan = plan_loaded_latency});

}  // namespace
}  // namespace numagauge::microbench::loaded_latency
