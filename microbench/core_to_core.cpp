// Core-to-core latency: the time for a cache line to pass from one core to another.
//
// Why this is sound: two pinned cores answer each other through one line, so each transfer waits
// for the last, and half of a round trip is one transfer. A line's home in the coherence directory
// depends on its address, so many lines take turns.
#include <algorithm>
#include <set>

#include "base/random.hpp"
#include "microbench/support/ping_pong.hpp"
#include "microbench/support/probe.hpp"

namespace numagauge::microbench::core_to_core {
namespace {

constexpr Bytes kUsualSize = 16 * kKiB;
// Pairs grow with the square of the cores: 1,024 would take hours, and a journal of gigabytes.
constexpr std::size_t kMostCores = 256;
// A brief preset takes this many pairs of each class of distance, for this long.
constexpr std::size_t kSampledPairs = 3;
constexpr double kSampledWindow = 0.01;
constexpr double kBudgetSeconds = 5;
// A transfer is so short that a part of the usual window holds thousands.
constexpr double kWindowShare = 0.25;

Axis<int> cpu_axis(const std::string& name, const std::string& help, AxisRole role) {
  Axis<int> axis = integer_axis(name, help, 0, INT16_MAX, role);
  axis.parse = [parse_number = axis.parse](std::string_view text, const Mapping& mapping) {
    const int cpu = parse_number(text, mapping);
    if (!mapping.machine().has_cpu(cpu)) {
      throw InputError("this process may not use CPU {}; choose from {}", cpu,
                       format_ids(mapping.machine().cpu_ids()));
    }
    return cpu;
  };
  return axis;
}

const Axis<int> kFrom = cpu_axis(axis_name::kFrom, "the CPUs on one side of a pair", AxisRole::row);
const Axis<int> kTo = cpu_axis(axis_name::kTo, "the CPUs on the other side", AxisRole::column);
const Axis<std::string> kDistance = label_axis("distance");

struct CpuPair {
  int from;
  int to;
};

void measure(Trial& trial, const Seating& seats, const BufferSpec& buffer, double window) {
  const ProbeBuffer& lines = trial.allocate(buffer);
  double latency_ns = 0;
  trial.measure({
      .threads = seats,
      .body =
          [&](Team& team) {
            latency_ns = line_transfer_ns(team, lines.bytes(), trial.window(window));
          },
  });
  trial.report(metric::kLatency, latency_ns);
}

// Between nodes, the firmware's distance tells further classes apart: "other socket, 21".
std::string class_of(const Machine& machine, CpuPair pair) {
  const Distance distance = distance_between(machine, pair.from, pair.to);
  const bool between_nodes =
      distance.span == Distance::Span::same_socket || distance.span == Distance::Span::other_socket;
  if (!between_nodes) return distance.text();
  const int far_node = machine.domain_of(pair.to).nearest;
  return fmt::format("{}, {}", distance.text(), machine.domain_of(pair.from).distance.at(far_node));
}

std::vector<int> distinct_cpus(const Seating& seats) {
  const std::vector<int> cpus = cpus_of(seats);
  const std::set<int> distinct(cpus.begin(), cpus.end());
  return {distinct.begin(), distinct.end()};
}

// Ids may alternate between sockets, so every second id could lose a whole socket. In the machine's
// own order neighbours stand together, and each socket keeps its share.
std::vector<int> thinned(const std::vector<int>& cpus, Probe& probe) {
  const std::size_t step = divide_up(cpus.size(), kMostCores);
  if (step == 1) return cpus;
  probe.plan.note(fmt::format("the matrix has one core in {}; --from and --to name others", step));
  std::vector<int> in_machine_order = probe.machine.cpu_ids();
  std::erase_if(in_machine_order,
                [&](int cpu) { return !std::binary_search(cpus.begin(), cpus.end(), cpu); });
  std::vector<int> kept;
  for (std::size_t index = 0; index < in_machine_order.size(); index += step)
    kept.push_back(in_machine_order[index]);
  std::sort(kept.begin(), kept.end());
  return kept;
}

// A round trip has no direction, so within one list each pair is measured once.
std::vector<CpuPair> pairs_of(const std::vector<int>& sources, const std::vector<int>& targets) {
  const bool one_list = sources == targets;
  std::vector<CpuPair> pairs;
  for (const int from : sources) {
    for (const int to : targets) {
      if (from != to && !(one_list && from > to)) pairs.push_back({from, to});
    }
  }
  return pairs;
}

void add_pair(Probe& probe, const Point& start, CpuPair pair, double window) {
  const Seating seats{{pair.from, 0, false}, {pair.to, 0, false}};
  const Sweep sweep = Sweep(start.with(kFrom, pair.from).with(kTo, pair.to))
                          .over(kSize, probe.request.values(kSize, {kUsualSize}));
  for (const Point& point : sweep) {
    const BufferSpec buffer{on_node(probe.machine.domain_of(pair.from).nearest), point[kSize]};
    Case& added = probe.add(point, seats, buffer.demand(), window);
    added.facts.distance = distance_between(probe.machine, pair.from, pair.to);
    added.run = [=](Trial& trial) { measure(trial, seats, buffer, window); };
  }
}

void plan_sample(Probe& probe) {
  probe.plan.section(
      {.title = "a sample of each class of distance", .x = kDistance.name, .series = kFrom.name});
  const std::vector<int> cpus = distinct_cpus(probe.mapping.seat_order(Binding::close));
  std::map<std::string, std::vector<CpuPair>> classes;
  for (const CpuPair pair : pairs_of(cpus, cpus))
    classes[class_of(probe.machine, pair)].push_back(pair);
  Random random(1);
  for (auto& [name, pairs] : classes) {
    random.shuffle(pairs);
    pairs.resize(std::min(pairs.size(), kSampledPairs));
    for (const CpuPair pair : pairs)
      add_pair(probe, Point().with(kDistance, name), pair, kSampledWindow);
  }
}

void plan_matrix(Probe& probe, bool cpus_given) {
  probe.plan.section({.title = "every pair of CPUs"});
  std::vector<int> cpus = distinct_cpus(probe.mapping.seat_all());
  if (!cpus_given) cpus = thinned(cpus, probe);
  const std::vector<CpuPair> pairs =
      pairs_of(probe.request.values(kFrom, cpus), probe.request.values(kTo, cpus));
  check_case_count(pairs.size() * probe.request.values(kSize, {kUsualSize}).size());
  const double window = kWindowShare * probe.window(pairs.size(), kBudgetSeconds);
  for (const CpuPair pair : pairs) add_pair(probe, Point(), pair, window);
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const bool cpus_given = request.given(kFrom) || request.given(kTo);
  if (probe.brief() && !cpus_given) {
    plan_sample(probe);
  } else {
    plan_matrix(probe, cpus_given);
  }
  if (plan.cases.empty()) {
    // --size is ours even where there is no pair to use it.
    request.values(kSize);
    const int only_cpu = distinct_cpus(probe.mapping.seat_all()).front();
    Case& added = probe.add(Point().with(kFrom, only_cpu), probe.one_core(0), {}, 0);
    added.skip_if("it needs two different CPUs; widen the affinity mask");
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = probe_name::kCoreToCore,
     .summary = "the time for a cache line to pass from one core to another",
     .metric = metric::kLatency,
     .order = 70,
     .flags = {&kFrom, &kTo, &kSize},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::core_to_core
