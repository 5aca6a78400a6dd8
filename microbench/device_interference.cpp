// The interference paper's cases B and C: a device's traffic against a core's latency, cores'
// traffic against the device's work, and both at once, to see whether the delays add up.
//
// Why this is sound: as in `interference`, each repetition measures its victim alone and then
// disturbed, and only while every source of traffic is under way. The device's output is spoilt
// before each repetition and verified after it, so it cannot have been idle.
#include <algorithm>
#include <set>

#include "microbench/device/experiments.hpp"

namespace numagauge::microbench::device_interference {
namespace {

constexpr double kWindow = 0.02;
// A case holds a host copy, a source, a target and a copy to verify.
constexpr Bytes kDeviceBuffers = 4;
// The victim's and the aggressors' buffers must fit beside those.
constexpr Bytes kAllBuffers = kDeviceBuffers + 2;
// For estimates: the rate at which the device's output is spoilt, read back and verified.
constexpr double kVerifiedBytesPerSecond = 2e9;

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

// A number, a part of the name, or the kind.
bool is_meant(const DeviceInfo& device, int number, std::string_view text) {
  if (const auto wanted = to_integer(text)) return *wanted == number;
  const std::string wanted = lower_case(text);
  const std::string kind = device.is_cpu ? "cpu" : "gpu";
  return wanted == kind || lower_case(device.name).find(wanted) != std::string::npos;
}

int parse_device(std::string_view text, const Mapping& /*mapping*/) {
  const std::vector<DeviceInfo>& devices = list_devices();
  std::vector<std::string> known;
  for (int number = 0; number < std::ssize(devices); ++number) {
    if (is_meant(devices[number], number, text)) return number;
    known.push_back(fmt::format("{} ({})", number, devices[number].name));
  }
  throw InputError("no device is '{}'; {}", text,
                   known.empty() ? device_remedy() : "choose from " + join(known));
}

std::string show_device(int number) {
  const DeviceInfo& device = list_devices().at(number);
  return device.is_cpu ? device.name + " (a CPU device)" : device.name;
}

const Axis<int> kDevice{{"device",
                         "an OpenCL device by number, by a part of its name, or as gpu or cpu (the "
                         "first that is no CPU)",
                         Flag::Form::single},
                        parse_device,
                        show_device};

bool device_is_victim(Scenario scenario) {
  return scenario == Scenario::c1 || scenario == Scenario::c2;
}

Reads victim_reads(const Point& point) {
  if (point.has(kVictim)) return point[kVictim];
  return point[kScenario] == Scenario::b2 ? Reads::random : Reads::sequential;
}

class Planner : Probe {
 public:
  using Probe::Probe;

  void plan_cases() {
    choose_device();
    Point start;
    if (device_) start = start.with(kDevice, *device_);
    for (const Scenario scenario : request.values(kScenario, every(kScenarioNames))) {
      const Sweep sweep =
          Sweep(start.with(kScenario, scenario))
              .over(kProbePages, pages())
              .over(kBank, request.values(kBank, one_bank_a_node()))
              .over(kActivity, request.values(kActivity, usual_activities(scenario)));
      for (const Point& point : begin_section(scenario, sweep)) add_case(point);
    }
    finish();
  }

 private:
  const DeviceInfo& device() const { return list_devices().at(device_.value()); }

  bool is_discrete() const { return device_ && device().has_own_memory; }

  std::vector<Activity> usual_activities(Scenario scenario) const {
    if (scenario != Scenario::combined) return every(kActivityNames);
    return {is_discrete() ? Activity::pinned : Activity::fill};
  }

  void choose_device() {
    const std::vector<DeviceInfo> devices =
        machine.is_host ? list_devices() : std::vector<DeviceInfo>{};
    const auto first_gpu = std::find_if(devices.begin(), devices.end(),
                                        [](const DeviceInfo& found) { return !found.is_cpu; });
    device_ = request.value(kDevice);
    if (!device_ && first_gpu != devices.end())
      device_ = static_cast<int>(first_gpu - devices.begin());
    if (device_) {
      describe_device();
    } else if (devices.empty()) {
      why_no_device_ = device_remedy();
    } else {
      why_no_device_ =
          "OpenCL finds only a CPU device, whose figures say nothing of a GPU; --device cpu uses "
          "it "
          "all the same";
    }
  }

  void describe_device() {
    std::vector<int> nodes;
    for (const int cpu : device().near_cpus) {
      if (machine.has_cpu(cpu)) nodes.push_back(machine.domain_of(cpu).nearest);
    }
    plan.note(fmt::format("{} is attached at node {}", show_device(device_.value()),
                          nodes.empty() ? "(unknown)" : format_ids(nodes)));
    if (is_discrete() && request.given(kActivity)) {
      plan.note(
          "this device has memory of its own, so only pinned reaches the host's; the other "
          "activities are controls");
    }
    if (!device().is_cpu) return;
    plan.note(
        "a CPU device takes the cores that the victim and the aggressors need, so these figures "
        "show only that it works");
  }

  std::vector<int> one_bank_a_node() const {
    std::vector<int> banks;
    std::set<int> nodes;
    for (const int bank : ids_below(mapping.banks())) {
      const bool is_new_node = nodes.insert(mapping.node_of_bank(bank)).second;
      if (is_new_node) banks.push_back(bank);
    }
    return banks;
  }

  // Returns the sweep with the scenario's own axes.
  Sweep begin_section(Scenario scenario, const Sweep& sweep) {
    const std::string& name = kScenarioNames(scenario);
    const int mates =
        node_mates(machine, one_core(0).front().cpu, mapping.node_of_cluster(0)).size();
    if (device_is_victim(scenario)) {
      plan.section({.title = name + ", the device under cores",
                    .metric = metric::kSlowdown,
                    .also = {metric::kDeviceBandwidth},
                    .x = kActivity.name,
                    .series = kAggressors.name});
      return sweep.over(kAggressors, request.values(kAggressors, counts_up_to(mates)));
    }
    const std::vector<Bytes> chosen_sizes = sizes_for_one_core();
    if (scenario == Scenario::combined) {
      plan.section({.title = "both at once: the delays add up if additivity is 1",
                    .also = {metric::kLatencyIfAdditive, metric::kAdditivity, metric::kSlowdown},
                    .x = kVictim.name});
      // One of the mates is left to keep the device busy.
      const int usual_aggressors = std::clamp(mates - 1, 1, 2);
      return sweep.over(kSize, chosen_sizes)
          .over(kVictim, request.values(kVictim, {Reads::sequential, Reads::random}))
          .over(kAggressors, request.values(kAggressors, {usual_aggressors}));
    }
    plan.section({.title = name + ", a core under the device",
                  .also = {metric::kSlowdown},
                  .x = kSize.name,
                  .series = kActivity.name});
    // A single size is the end of a curve, unless it does not fit and must be refused as typed.
    if (chosen_sizes.size() > 1 || request.room.refusal({{kNowhere, chosen_sizes.front()}}))
      return sweep.over(kSize, chosen_sizes);
    return sweep.over(kSize, sizes_up_to(chosen_sizes.front(), SizeSteps::quadrupling));
  }

  std::optional<std::string> obstacle(const Point& point, int aggressors,
                                      const Neighbourhood& place) const {
    if (!device_) return why_no_device_;
    if (point[kActivity] == Activity::svm && !device().has_svm)
      return "the device has no shared virtual memory; choose another with --device";
    if (is_discrete() && point[kActivity] != Activity::pinned && !request.given(kActivity))
      return "this activity stays in the device's own memory, and only pinned reaches the host's; "
             "name it with --activity to run it as a control";
    const bool core_is_victim = !device_is_victim(point[kScenario]);
    if (aggressors > place.size() || (core_is_victim && place.cpus.empty()))
      return "it needs more cores on the victim's node; lower --aggressors or widen the affinity "
             "mask";
    if (core_is_victim && point[kSize] > kLongestAscent)
      return "the size is above 16GiB; choose a smaller one";
    return std::nullopt;
  }

  // In whole mebibytes, and within what the device can allocate.
  Bytes device_buffer_size() {
    Bytes wanted = memory_sized(machine, one_core(0));
    if (request.given(kSize)) wanted = std::max(request.values(kSize, {kMiB}).back(), kMiB);
    return std::min(fitted(wanted, kAllBuffers), device().largest_buffer / 2) / kMiB * kMiB;
  }

  void add_case(const Point& point) {
    const Scenario scenario = point[kScenario];
    const int node = mapping.node_of_bank(point[kBank]);
    const Seating victim = one_core(0);
    const Neighbourhood place = node_mates(machine, victim.front().cpu, node);
    const int count = point.has(kAggressors) ? point[kAggressors] : 0;
    const Bytes chain_size = device_is_victim(scenario) ? 0 : point[kSize];
    if (const auto reason = obstacle(point, count, place)) {
      add(point, victim, {{node, chain_size}}, 0).skip = *reason;
      return;
    }
    const Reads aggressors = scenario == Scenario::c2 ? Reads::random : Reads::sequential;
    DeviceSetup setup{
        .seats = place.seats_beside(victim, count),
        .device = device_.value(),
        .activity = point[kActivity],
        .device_buffer = {on_node(node), device_buffer_size(), point[kProbePages]},
        .aggressors = aggressors,
        .traffic = aggressor_traffic(*this, aggressors, place, count, point[kProbePages]),
        .window = kWindow,
        .victim = victim_reads(point),
        .chain = {on_node(node), chain_size, point[kProbePages]}};
    if (!device_is_victim(scenario))
      setup.seats.push_back({.cpu = place.cpus.back(), .on_layout_core = false});

    const Bytes device_bytes = setup.device_buffer.size;
    const Bytes all_bytes =
        chain_size + total(setup.traffic.demand()) + kDeviceBuffers * device_bytes;
    Case& added = add(point, setup.seats, {{node, all_bytes}},
                      3 * kWindow + static_cast<double>(device_bytes) / kVerifiedBytesPerSecond);
    added.set_working_set(device_is_victim(scenario) ? 2 * device_bytes : chain_size, victim);
    if (device().is_cpu) added.fidelity = Fidelity::oversubscribed;
    added.batch += point.name_by({&kBank, &kProbePages, &kActivity});
    added.run = [setup, scenario](Trial& trial) {
      if (device_is_victim(scenario)) {
        measure_device_under_cores(trial, setup);
      } else {
        measure_core_under_device(trial, setup, scenario == Scenario::combined);
      }
    };
  }

  std::optional<int> device_;
  std::string why_no_device_;
};

const Registration kRegistration(
    {.name = "device-interference",
     .summary = "what an OpenCL device and the cores do to each other's memory accesses",
     .metric = metric::kLatency,
     .order = 100,
     .flags = {&kScenario, &kDevice, &kActivity, &kVictim, &kAggressors, &kBank, &kSize,
               &kProbePages},
     .plan = [](Request& request, Plan& plan) { Planner(request, plan).plan_cases(); },
     .aliases = aliases_for(kScenario, {"B1", "B2", "C1", "C2"})});

}  // namespace
}  // namespace numagauge::microbench::device_interference
