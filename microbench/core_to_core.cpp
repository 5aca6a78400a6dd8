// Two cores pass a cache line back and forth; half of a round trip is one transfer.
#include "base/random.hpp"
#include "harness/run/probe_buffer.hpp"
#include "microbench/support/ping_pong.hpp"
#include "microbench/support/probe.hpp"

namespace numagauge::microbench::core_to_core {
namespace {

Axis<int> cpu_axis(const std::string& name, const std::string& help, AxisRole role) {
  Axis<int> axis = integer_axis(name, help, 0, INT16_MAX, role);
  axis.parse = [number = axis.parse](std::string_view text, const Mapping& mapping) {
    const int cpu = number(text, mapping);
    if (!mapping.machine().has_cpu(cpu))
      throw InputError("this process may not use CPU {}; choose from {}", cpu,
                       format_ids(mapping.machine().cpu_ids()));
    return cpu;
  };
  return axis;
}

const Axis<int> kFrom = cpu_axis("from", "the CPUs on one side of a pair", AxisRole::row);
const Axis<int> kTo = cpu_axis("to", "the CPUs on the other side", AxisRole::column);
const Axis<std::string> kDistance = label_axis("distance");

std::string class_of(const Machine& machine, int from, int to) {
  const Cpu& a = machine.cpu(from);
  const Cpu& b = machine.cpu(to);
  if (a.core == b.core) return "same core";
  if (a.domain == b.domain && a.package == b.package)
    return a.last_cache == b.last_cache && a.last_cache >= 0 ? "same cache" : "same node";
  return fmt::format("{} socket, {}", a.package == b.package ? "same" : "other",
                     machine.domain_of(from).distance.at(machine.domain_of(to).nearest));
}

void run_pair(Trial& trial, const Mapping& mapping, const Seating& seats, Bytes size,
              double window) {
  Team team(mapping, seats, Runtime::pthreads);
  const ProbeBuffer arena(mapping.machine(),
                          {{{mapping.machine().domain_of(seats[0].cpu).nearest, 1}}, size});
  arena.check();
  trial.timed(team, [&] {
    trial.report(metric::kLatency, line_transfer_ns(team, arena.bytes(), trial.window(window)));
    return 1;
  });
  trial.report(metric::kPageNode, arena.check());
}

// Pairs grow with the square of the cores: 1,024 would take hours, and a journal of gigabytes.
void thin_out(std::vector<int>& cpus, Plan& plan) {
  constexpr std::size_t kMostCores = 256;
  const std::size_t step = divide_up(cpus.size(), kMostCores);
  if (step == 1) return;
  std::size_t index = 0;
  std::erase_if(cpus, [&](int /*cpu*/) { return index++ % step != 0; });
  plan.note(fmt::format("the matrix has one core in {}; --from and --to name others", step));
}

void plan_core_to_core(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Machine& machine = probe.machine;
  const bool sampled = probe.quick() && !request.given(kFrom) && !request.given(kTo);
  const std::vector<int> in_layout =
      cpus_of(sampled ? request.mapping.seat_order(Binding::close) : request.mapping.seat_all());
  const std::set<int> distinct(in_layout.begin(), in_layout.end());
  std::vector<int> cpus(distinct.begin(), distinct.end());
  if (!sampled && !request.given(kFrom) && !request.given(kTo)) thin_out(cpus, plan);
  const std::vector<int> sources = request.values(kFrom, cpus);
  const std::vector<int> targets = request.values(kTo, cpus);

  // A round trip has no direction, so each pair is measured once.
  std::map<std::string, std::vector<std::pair<int, int>>> classes;
  std::size_t count = 0;
  for (const int from : sources) {
    for (const int to : targets) {
      if (from == to || (from > to && sources == targets)) continue;
      classes[sampled ? class_of(machine, from, to) : ""].emplace_back(from, to);
      ++count;
    }
  }
  plan.section(sampled ? Section{.title = "a sample of each class of distance",
                                 .x = "distance",
                                 .series = "from"}
                       : Section{.title = "every pair of CPUs"});
  const std::vector<Bytes> sizes = request.values(kSize, {16 * kKiB});
  if (count == 0)
    probe.add(Point().with(kFrom, cpus.front()), probe.one_core(0), {}, 0)
        .skip_if("it needs two different CPUs; widen the affinity mask");
  if (!sampled) check_case_count(count * sizes.size());
  Random random(1);
  for (auto& [distance, pairs] : classes) {
    if (sampled) {
      random.shuffle(pairs);
      pairs.resize(std::min<std::size_t>(pairs.size(), 3));
    }
    const double window = sampled ? 0.01 : probe.window(count, 5) / 4;
    for (const auto& [from, to] : pairs) {
      const Seating seats{{from, 0, false}, {to, 0, false}};
      for (const Point& point : Sweep((sampled ? Point().with(kDistance, distance) : Point())
                                          .with(kFrom, from)
                                          .with(kTo, to))
                                    .over(kSize, sizes)) {
        Case& one =
            probe.add(point, seats, {{machine.domain_of(from).nearest, point[kSize]}}, window);
        one.facts.distance = Distance::parse(split(class_of(machine, from, to), ',').front());
        one.run = [&mapping = request.mapping, seats, window, size = point[kSize]](Trial& trial) {
          run_pair(trial, mapping, seats, size, window);
        };
      }
    }
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = "core-to-core",
     .summary = "the time for a cache line to pass from one core to another",
     .metric = metric::kLatency,
     .order = 70,
     .flags = {&kFrom, &kTo, &kSize},
     .plan = plan_core_to_core});

}  // namespace
}  // namespace numagauge::microbench::core_to_core
