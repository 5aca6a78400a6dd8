#include "harness/host/doctor.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/cgroup.hpp"
#include "base/files.hpp"
#include "harness/counters/checkup.hpp"
#include "harness/host/environment.hpp"
#include "harness/plan/axes.hpp"
#include "placement/pages/kernel.hpp"
#include "placement/pages/memory_budget.hpp"
#include "topology/memory_policy.hpp"

namespace numagauge {
namespace {

// What one check found. examine() adds its name.
struct Diagnosis {
  bool fine = true;
  std::string finding;
  std::string fix;
};

Diagnosis all_is_well(const std::string& finding) { return {true, finding, ""}; }
Diagnosis needs_fixing(const std::string& finding, const std::string& fix) {
  return {false, finding, fix};
}

Diagnosis check_balancing(const Machine& machine) {
  if (machine.all_nodes == 1) return all_is_well("it has nothing to move on one node");
  if (!balancer_refusal()) return all_is_well("on; every placement but autonuma opts out of it");
  return needs_fixing("off, so autonuma is skipped; the other placements are not affected",
                      "sudo sysctl kernel.numa_balancing=1");
}

Diagnosis check_huge_pages() {
  if (!huge_page_refusal()) {
    return all_is_well("transparent huge pages: " + huge_page_setting("enabled"));
  }
  return needs_fixing("no transparent huge pages, so latencies include more TLB misses",
                      "echo madvise | sudo tee /sys/kernel/mm/transparent_hugepage/enabled");
}

Diagnosis check_governor(const Strings& settings) {
  const std::string& governor = settings.at("governor");
  if (governor == "unavailable") {
    return all_is_well("the kernel does not scale the clock; firmware or a hypervisor may");
  }
  if (governor == "performance") return all_is_well(governor);
  return needs_fixing(
      governor + " changes the clock during short samples",
      "echo performance | sudo tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor");
}

struct ClockTicks {
  double idle = 0;
  double all = 0;
};

// Each CPU's line in /proc/stat reads "cpuN user nice system idle iowait irq softirq steal ...".
// Time that a hypervisor steals counts as busy.
ClockTicks ticks_of_granted_cpus(const Machine& machine) {
  constexpr std::size_t kIdleField = 4;
  constexpr std::size_t kIoWaitField = 5;
  constexpr std::size_t kStealField = 8;
  constexpr std::string_view kPrefix = "cpu";
  ClockTicks ticks;
  for (const std::string& line : split(read_setting("/proc/stat").value_or(""), '\n')) {
    if (!line.starts_with(kPrefix)) continue;
    const std::vector<std::string> fields = split(line, ' ');
    const auto cpu = to_integer(fields.front().substr(kPrefix.size()));
    if (!cpu || !machine.has_cpu(static_cast<int>(*cpu))) continue;
    for (std::size_t field = 1; field <= kStealField && field < fields.size(); ++field) {
      const double count = to_number(fields[field]).value_or(0);
      ticks.all += count;
      if (field == kIdleField || field == kIoWaitField) ticks.idle += count;
    }
  }
  return ticks;
}

Diagnosis check_other_load(const Machine& machine) {
  // The kernel counts in ticks of 10 ms, so a shorter look would be too coarse.
  constexpr std::chrono::milliseconds kLook{500};
  // An idle system's daemons stay below this many CPUs.
  constexpr double kToleratedCpus = 0.3;
  const ClockTicks before = ticks_of_granted_cpus(machine);
  std::this_thread::sleep_for(kLook);
  const ClockTicks after = ticks_of_granted_cpus(machine);

  const double all = after.all - before.all;
  const double busy = all - (after.idle - before.idle);
  const double busy_cpus = busy / std::max(1.0, all) * static_cast<double>(machine.cpus.size());
  const std::string finding = fmt::format("other work keeps {:.1f} of the {} busy", busy_cpus,
                                          count_of(machine.cpus.size(), "granted CPU"));
  if (busy_cpus < kToleratedCpus) return all_is_well(finding);
  return needs_fixing(finding + "; stop it, or wait",
                      "ps -eo pcpu,pid,user,comm --sort=-pcpu | head");
}

bool has_all_nodes(const Machine& machine) {
  return std::ssize(machine.nodes) == machine.all_nodes;
}

Diagnosis check_cpuset(const Machine& machine) {
  const std::string finding =
      fmt::format("granted {} of {} cores and {} of {} memory nodes", machine.cores(),
                  machine.all_cores, machine.nodes.size(), machine.all_nodes);
  if (machine.cores() == machine.all_cores && has_all_nodes(machine)) return all_is_well(finding);
  // A step cannot have more than its job, and inside a job srun --exclusive narrows the step.
  const std::string fix =
      environment("SLURM_JOB_ID")
          ? "sbatch --exclusive --mem=0 --wrap 'numagauge run'   # in a job that has the whole "
            "node: srun --whole -n1 --cpu-bind=none numagauge run"
          : "taskset -cp 0-8191 $$   # in a container, drop --cpuset-cpus and --cpuset-mems";
  return needs_fixing(finding + ", so results speak for that part only", fix);
}

Diagnosis check_memory_policy() {
  const InheritedPolicy policy = inherited_memory_policy();
  if (policy.text.empty()) return all_is_well("no memory policy is inherited");
  const std::string effect =
      policy.binds ? "no other node is used" : "memory that numagauge does not place follows it";
  return needs_fixing(fmt::format("the memory policy {} is inherited, so {}", policy.text, effect),
                      "numagauge run   # without numactl; under srun, with --mem-bind=none");
}

Diagnosis check_container(const Machine& machine, const MemoryBudget& budget) {
  const std::optional<std::string> refusal = placement_refusal();
  if (refusal && !sole_node()) {
    return needs_fixing(*refusal,
                        "docker run --cap-add SYS_NICE --security-opt seccomp=unconfined ...");
  }
  const std::optional<double> quota = cpu_quota();
  if (quota && *quota < static_cast<double>(machine.cpus.size())) {
    return needs_fixing(
        fmt::format("a CPU quota of {:.1f} CPUs throttles threads in the middle of samples",
                    *quota),
        "docker run --cpuset-cpus=LIST ...   # in place of --cpus");
  }
  // A copy needs two sets.
  const Seating one_thread{Seat{.cpu = machine.cpus.front().id}};
  const Bytes least_needed = 2 * memory_sized(machine, one_thread);
  if (budget.limited_by != "the machine" && budget.whole < least_needed) {
    return needs_fixing(fmt::format("{} leaves {}, so default sizes shrink", budget.limited_by,
                                    format_size(budget.whole)),
                        "ulimit -v unlimited   # or raise --memory (Docker), --mem (Slurm)");
  }
  if (refusal) return all_is_well("placement calls are refused, which does no harm on one node");
  return all_is_well("placement calls work, and no quota is in the way");
}

// Whether a node that has enough to spare has it only once page cache is dropped.
bool is_full_of_page_cache(const Node& node, Bytes needed) {
  const std::string path = fmt::format("/sys/devices/system/node/node{}/meminfo", node.id);
  const auto free_kib = table_value(read_setting(path).value_or(""), "MemFree");
  return free_kib && *free_kib * kKiB < needed;
}

bool may_lack_a_dimm(const Machine& machine, const Domain& domain) {
  if (!domain.has_memory() && has_all_nodes(machine)) return true;
  // The kernel's own reservations make like nodes differ by a few percent.
  constexpr Bytes kLeastPercent = 90;
  Bytes largest = 0;
  for (const Domain& other : machine.domains) {
    largest = std::max(largest, machine.node(other.nearest).size);
  }
  return machine.node(domain.nearest).size < largest * kLeastPercent / 100;
}

Diagnosis check_memory(const Machine& machine, const MemoryBudget& budget) {
  Seating all_threads;
  for (const Cpu& cpu : machine.cpus) all_threads.push_back({.cpu = cpu.id});
  const Bytes needed = memory_sized(machine, all_threads);
  for (const Domain& domain : machine.domains) {
    const Node& node = machine.node(domain.nearest);
    const Bytes spare = budget.nodes.at(node.id);
    if (spare < needed) {
      return needs_fixing(fmt::format("node {} has {} to spare, and a memory-sized set is {}",
                                      node.id, format_size(spare), format_size(needed)),
                          "ps -eo rss,pid,user,comm --sort=-rss | head");
    }
    if (machine.nodes.size() > 1 && is_full_of_page_cache(node, needed)) {
      return needs_fixing(
          fmt::format("page cache fills node {}, so first-touch would spill to others", node.id),
          "sync; echo 3 | sudo tee /proc/sys/vm/drop_caches");
    }
    if (may_lack_a_dimm(machine, domain)) {
      return needs_fixing(
          fmt::format("node {} has less memory than others, or none; a DIMM may be missing",
                      domain.node),
          "sudo dmidecode --type memory");
    }
  }
  return all_is_well(fmt::format("every node with CPUs has room for a memory-sized set ({})",
                                 format_size(needed)));
}

Diagnosis check_tiering(const Strings& settings) {
  const std::string& demotion = settings.at("tiering_demotion");
  if (demotion == "true" || demotion == "1") {
    return needs_fixing("cold pages are demoted to slow memory, which can make cases invalid",
                        "echo false | sudo tee /sys/kernel/mm/numa/demotion_enabled");
  }
  constexpr std::int64_t kPromotionBit = 2;  // the kernel's NUMA_BALANCING_MEMORY_TIERING
  const std::int64_t balancing = to_integer(settings.at("numa_balancing")).value_or(0);
  if ((balancing & kPromotionBit) != 0) {
    return needs_fixing(
        "hot pages are promoted from slow memory, which affects autonuma and advise",
        "sudo sysctl kernel.numa_balancing=1");
  }
  return all_is_well("no pages move between memory tiers");
}

Diagnosis check_counters(const Machine& machine) {
  const CounterCheckup checkup = check_up_on_counters(machine);
  return {checkup.fix.empty(), checkup.finding, checkup.fix};
}

}  // namespace

std::vector<Checkup> examine(const Machine& machine) {
  const Strings settings = machine_settings(machine);
  const MemoryBudget budget = MemoryBudget::of(machine);
  std::vector<Checkup> checkups;
  const auto add = [&](const std::string& name, const Diagnosis& diagnosis) {
    checkups.push_back({name, diagnosis.fine, diagnosis.finding, diagnosis.fix});
  };
  add("balancing", check_balancing(machine));
  add("thp", check_huge_pages());
  add("governor", check_governor(settings));
  add("load", check_other_load(machine));
  add("cpuset", check_cpuset(machine));
  add("policy", check_memory_policy());
  add("container", check_container(machine, budget));
  add("memory", check_memory(machine, budget));
  add("tiering", check_tiering(settings));
  add("counters", check_counters(machine));
  return checkups;
}

}  // namespace numagauge
