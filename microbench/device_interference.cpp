// The interference paper's cases B and C: a device's traffic against a core's latency, cores'
// traffic against the device's work, and both at once, to see whether the delays add up.
#include "microbench/device/device.hpp"
#include "microbench/support/aggressors.hpp"

namespace numagauge::microbench::device_interference {
namespace {

enum class Scenario { b1, b2, c1, c2, combined };
const Names<Scenario> kScenarioNames{"scenario", {"B1", "B2", "C1", "C2", "combined"}};
const Axis<Scenario> kScenario =
    choice_axis("scenario",
                "the device disturbs a core that reads in order (B1) or at random (B2); cores that "
                "copy (C1) or read at random (C2) disturb the device",
                kScenarioNames);
const Axis<Activity> kActivity = choice_axis("activity", "what the device does", kActivityNames);
const Axis<Reads> kVictim = choice_axis("victim", "how the victim reads in the combined case",
                                        Names<Reads>{"kind of reads", {"sequential", "random"}});

int parse_device(std::string_view text, const Mapping& /*mapping*/) {
  std::vector<std::string> known;
  for (const DeviceInfo& device : list_devices()) {
    const std::string wanted = lower_case(text);
    const bool by_name =
        !to_integer(text) && (wanted == (device.is_cpu ? "cpu" : "gpu") ||
                              lower_case(device.name).find(wanted) != std::string::npos);
    if (by_name || to_integer(text) == std::ssize(known)) return static_cast<int>(known.size());
    known.push_back(fmt::format("{} ({})", known.size(), device.name));
  }
  throw InputError("no device is '{}'; {}", text,
                   known.empty() ? device_remedy() : "choose from " + join(known));
}
const Axis<int> kDevice{{"device",
                         "an OpenCL device by number, by a part of its name, or as gpu or cpu (the "
                         "first that is no CPU)",
                         Flag::Form::single},
                        parse_device,
                        [](int id) {
                          return list_devices().at(id).name +
                                 (list_devices().at(id).is_cpu ? " (a CPU device)" : "");
                        }};

// Thread 0 is the victim, or in C the one that times the device. Then come the aggressors, and
// last, except in C, the thread that keeps the device busy.
struct Setup {
  const Mapping& mapping;
  Point point;
  Seating seats;
  BufferSpec device_site;
  TrafficSpec traffic;
  double window;

  Scenario scenario() const { return point[kScenario]; }
  std::vector<Load> loads(Traffic& generators) const {
    std::vector<Load> all =
        aggressor_loads(generators, scenario() == Scenario::c2 ? Reads::random : Reads::sequential);
    // A CPU device, or a driver's polling thread, may take half of an aggressor's CPU by design.
    const bool crowded = list_devices()[point[kDevice]].is_cpu ||
                         mapping.fidelity(seats) == Fidelity::oversubscribed;
    for (Load& load : all) load.shares_cpu = crowded;
    return all;
  }
  std::shared_ptr<DeviceWork> work(Trial& trial) const {
    auto kept = trial.keep<DeviceWork>(kActivity.show(point[kActivity]), [&] {
      return DeviceWork::make(point[kDevice], point[kActivity], mapping.machine(), device_site);
    });
    kept->spoil();
    return kept;
  }
};

void finish(DeviceWork& work, Traffic& traffic, Trial& trial) {
  if (const auto node = work.verify()) trial.report(metric::kHostPageNode, *node);
  traffic.finish();
}

void run_against_device(const Setup& setup, Trial& trial) {
  const auto work = setup.work(trial);
  Team team(setup.mapping, setup.seats, Runtime::pthreads);
  Traffic traffic(trial, setup.mapping.machine(), setup.traffic);
  Bytes bytes = 0;
  double seconds = 0;
  const auto repeat = [&](double window) {
    double count = 0;
    const Stopwatch watch;
    for (; watch.seconds() < window; ++count) bytes = work->run();
    return seconds = watch.seconds() / count;
  };
  const double alone = repeat(setup.window);
  const std::vector<Load> loads = setup.loads(traffic);
  Flow flow;
  trial.timed(team, [&] {
    flow = disturb(team, loads, [] {}, [&] { repeat(trial.window(setup.window)); });
    return 1;
  });
  trial.report(metric::kTime, seconds);
  trial.report(metric::kSlowdown, seconds / alone);
  trial.report(metric::kDeviceBandwidth, static_cast<double>(bytes) / seconds / 1e9);
  if (team.size() > 1) trial.report(metric::kAggressorBandwidth, flow.gigabytes_per_second());
  finish(*work, traffic, trial);
}

void run_against_core(const Setup& setup, Trial& trial) {
  const Machine& machine = setup.mapping.machine();
  const auto work = setup.work(trial);
  Team team(setup.mapping, setup.seats, Runtime::pthreads);
  const Reads reads =
      setup.point.has(kVictim) ? setup.point[kVictim] : static_cast<Reads>(setup.scenario());
  Chase chase(trial, machine, {setup.device_site.nodes, setup.point[kSize], setup.point[kPages]},
              stride_of(reads));
  Traffic traffic(trial, machine, setup.traffic);
  chase.arena().check();
  std::vector<Load> cores = setup.loads(traffic);
  cores.resize(team.size());
  std::vector<Load> device(team.size());
  std::vector<Load> both = cores;
  both.back() = device.back() = {[&] { return work->run(); }, {}, true};
  Flow flow;
  const auto latency_under = [&](const std::vector<Load>& loads, double window) {
    double latency = 0;
    flow = disturb(
        team, loads, [&] { chase.warm(machine.cache_reach({setup.seats.front().cpu})); },
        [&] { latency = chase.sample(window).mean_ns; });
    return latency;
  };
  const double alone = latency_under(std::vector<Load>(team.size()), setup.window / 2);
  double latency = 0;
  trial.timed(team, [&] {
    latency = latency_under(both, trial.window(setup.window));
    return 1;
  });
  trial.report(metric::kLatency, latency);
  trial.report(metric::kSlowdown, latency / alone);
  trial.report(metric::kIdleLatency, alone);
  trial.report(metric::kDeviceBandwidth, flow.gigabytes_per_second(team.size() - 1));
  if (setup.scenario() == Scenario::combined) {
    trial.report(metric::kAggressorBandwidth, flow.gigabytes_per_second(0, team.size() - 1));
    const double added_up =
        latency_under(cores, setup.window) + latency_under(device, setup.window) - alone;
    trial.report(metric::kLatencyIfAdditive, added_up);
    trial.report(metric::kAdditivity, latency / added_up);
  }
  trial.report(metric::kPageNode, chase.arena().check());
  finish(*work, traffic, trial);
}

class Planner : Probe {
 public:
  using Probe::Probe;

  void plan_all() {
    const std::vector<DeviceInfo> none;
    const std::vector<DeviceInfo>& devices = machine.is_host ? list_devices() : none;
    const auto first = std::find_if(devices.begin(), devices.end(),
                                    [](const DeviceInfo& device) { return !device.is_cpu; });
    device_ = request.value(kDevice);
    if (!device_ && first != devices.end()) device_ = static_cast<int>(first - devices.begin());
    absence_ = devices.empty() ? device_remedy()
                               : "OpenCL finds only a CPU device, whose figures say nothing of a "
                                 "GPU; --device cpu uses it all the same";
    Point start;
    if (device_) {
      start = start.with(kDevice, *device_);
      std::vector<int> nodes;
      for (const int cpu : devices[*device_].near_cpus) {
        if (machine.has_cpu(cpu)) nodes.push_back(machine.domain_of(cpu).nearest);
      }
      plan.note(fmt::format("{} is attached at node {}", kDevice.show(*device_),
                            nodes.empty() ? "(unknown)" : format_ids(nodes)));
      if (devices[*device_].is_cpu)
        plan.note(
            "a CPU device takes the cores that the victim and the aggressors need, so these "
            "figures show only that it works");
    }
    std::vector<int> banks;
    std::set<int> nodes;
    for (const int bank : ids_below(mapping.banks())) {
      if (nodes.insert(mapping.node_of_bank(bank)).second) banks.push_back(bank);
    }
    for (const Scenario scenario : request.values(kScenario, every(kScenarioNames))) {
      add_scenario(scenario, Sweep(start.with(kScenario, scenario))
                                 .over(kPages, pages())
                                 .over(kBank, request.values(kBank, banks)));
    }
    finish();
  }

 private:
  void add_scenario(Scenario scenario, Sweep sweep) {
    const int cpu = one_core(0).front().cpu;
    const auto mates =
        static_cast<int>(node_mates(machine, cpu, mapping.node_of_cluster(0)).cpus.size());
    const bool combined = scenario == Scenario::combined;
    const std::string& name = kScenarioNames(scenario);
    sweep = sweep.over(kActivity, request.values(kActivity, combined ? std::vector{Activity::fill}
                                                                     : every(kActivityNames)));
    if (scenario == Scenario::c1 || scenario == Scenario::c2) {
      plan.section({.title = name + ", the device under cores",
                    .metric = metric::kSlowdown,
                    .also = {metric::kDeviceBandwidth},
                    .x = "activity",
                    .series = "aggressors"});
      sweep = sweep.over(kAggressors, request.values(kAggressors, counts_up_to(mates)));
    } else if (combined) {
      plan.section({.title = "both at once: the delays add up if additivity is 1",
                    .also = {metric::kLatencyIfAdditive, metric::kAdditivity, metric::kSlowdown},
                    .x = "victim"});
      sweep = sweep.over(kSize, sizes(memory_sized(machine, one_core(0))))
                  .over(kVictim, request.values(kVictim, {Reads::sequential, Reads::random}))
                  .over(kAggressors, request.values(kAggressors, {std::clamp(mates - 1, 1, 2)}));
    } else {
      plan.section({.title = name + ", a core under the device",
                    .also = {metric::kSlowdown},
                    .x = "size",
                    .series = "activity"});
      const std::vector<Bytes> given = sizes(memory_sized(machine, one_core(0)));
      sweep =
          sweep.over(kSize, given.size() > 1 || request.room.refusal({{kNowhere, given.front()}})
                                ? given
                                : sizes_up_to(given.front(), SizeSteps::quadrupling));
    }
    for (const Point& point : sweep) add_case(point);
  }

  void add_case(const Point& point) {
    const int node = mapping.node_of_bank(point[kBank]);
    Setup setup{mapping, point, one_core(0), {{{node, 1}}, 0, point[kPages]}, {}, 0.02};
    const Neighbourhood place = node_mates(machine, setup.seats.front().cpu, node);
    const int count = point.has(kAggressors) ? point[kAggressors] : 0;
    const bool against_core = point.has(kSize);
    std::optional<std::string> lacking;
    if (!device_) lacking = absence_;
    if (device_ && point[kActivity] == Activity::svm && !list_devices()[*device_].has_svm)
      lacking = "the device has no shared virtual memory; choose another with --device";
    if (!lacking && std::max(count, against_core ? 1 : 0) > std::ssize(place.cpus))
      lacking =
          "it needs more cores on the victim's node; lower --aggressors or widen the affinity mask";
    if (!lacking && against_core && point[kSize] > kLongestAscent)
      lacking = "the size is above 16GiB; choose a smaller one";
    Demand demand{{node, against_core ? point[kSize] : 0}};
    if (lacking) {
      add(point, setup.seats, demand, 0).skip = *lacking;
      return;
    }
    for (int index = 0; index < count; ++index)
      setup.seats.push_back({place.cpus[index], 0, false});
    if (against_core) setup.seats.push_back({place.cpus.back(), 0, false});
    const Bytes wanted = request.given(kSize) ? std::max(request.values(kSize, {kMiB}).back(), kMiB)
                                              : memory_sized(machine, one_core(0));
    setup.device_site.size =
        std::min(fitted(wanted, 6), list_devices()[*device_].largest_buffer / 2) / kMiB * kMiB;
    setup.traffic = aggressor_traffic(
        *this, point[kScenario] == Scenario::c2 ? Reads::random : Reads::sequential, place, count,
        static_cast<int>(place.cpus.size()), point[kPages]);
    demand[node] += total(setup.traffic.demand()) + 4 * setup.device_site.size;
    Case& one = add(point, setup.seats, demand,
                    3 * setup.window + static_cast<double>(setup.device_site.size) / 2e9);
    one.cache_resident = is_cache_resident(against_core ? point[kSize] : 2 * setup.device_site.size,
                                           machine, one_core(0));
    if (list_devices()[*device_].is_cpu) one.fidelity = kFidelityNames(Fidelity::oversubscribed);
    one.batch += one["bank"] + one["pages"] + one["activity"];
    one.run = [setup, against_core](Trial& trial) {
      (against_core ? run_against_core : run_against_device)(setup, trial);
    };
  }

  std::optional<int> device_;
  std::string absence_;
};

const Registration kRegistration(
    {.name = "device-interference",
     .summary = "what an OpenCL device and the cores do to each other's memory accesses",
     .metric = metric::kLatency,
     .order = 100,
     .flags = {&kScenario, &kDevice, &kActivity, &kVictim, &kAggressors, &kBank, &kSize, &kPages},
     .plan = [](Request& request, Plan& plan) { Planner(request, plan).plan_all(); },
     .aliases = aliases_for(kScenario, {"B1", "B2", "C1", "C2"})});

}  // namespace
}  // namespace numagauge::microbench::device_interference
