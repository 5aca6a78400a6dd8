#include "harness/host/doctor.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/cgroup.hpp"
#include "harness/counters/likwid.hpp"
#include "harness/host/environment.hpp"
#include "harness/plan/axes.hpp"

namespace numagauge {
namespace {

Checkup balancing(const Machine& machine) {
  if (machine.all_nodes == 1) return {"balancing", true, "it has nothing to move on one node"};
  if (!balancer_refusal())
    return {"balancing", true, "on; every placement but autonuma opts out of it"};
  return {"balancing", false, "off, so autonuma is skipped; the other placements are not affected",
          "sudo sysctl kernel.numa_balancing=1"};
}

Checkup huge_pages() {
  if (!huge_page_refusal())
    return {"thp", true, "transparent huge pages: " + huge_page_setting("enabled")};
  return {"thp", false, "no transparent huge pages, so latencies include more TLB misses",
          "echo madvise | sudo tee /sys/kernel/mm/transparent_hugepage/enabled"};
}

Checkup governor(const Strings& settings) {
  const std::string& name = settings.at("governor");
  if (name == "unavailable")
    return {"governor", true, "the kernel does not scale the clock; firmware or a hypervisor may"};
  if (name == "performance") return {"governor", true, name};
  return {"governor", false, name + " changes the clock during short samples",
          "echo performance | sudo tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor"};
}

// Busy and all ticks of the granted CPUs. Time that a hypervisor steals counts as busy.
std::pair<double, double> ticks(const Machine& machine) {
  std::pair<double, double> sums;
  for (const std::string& line : split(read_setting("/proc/stat").value_or(""), '\n')) {
    const std::vector<std::string> fields = split(line, ' ');
    const auto cpu = line.starts_with("cpu") ? to_integer(fields.front().substr(3)) : std::nullopt;
    for (std::size_t field = 1; cpu && machine.has_cpu(static_cast<int>(*cpu)) &&
                                field < std::min<std::size_t>(fields.size(), 9);
         ++field) {
      const double count = to_number(fields[field]).value_or(0);
      sums.first += field == 4 || field == 5 ? 0 : count;
      sums.second += count;
    }
  }
  return sums;
}

Checkup other_load(const Machine& machine) {
  const auto before = ticks(machine);
  usleep(500'000);
  const auto after = ticks(machine);
  const double busy = (after.first - before.first) / std::max(1.0, after.second - before.second) *
                      static_cast<double>(machine.cpus.size());
  const std::string finding = fmt::format("other work keeps {:.1f} of the {} busy", busy,
                                          count_of(machine.cpus.size(), "granted CPU"));
  return busy < 0.3 ? Checkup{"load", true, finding}
                    : Checkup{"load", false, finding + "; stop it, or wait",
                              "ps -eo pcpu,pid,user,comm --sort=-pcpu | head"};
}

Checkup cpuset(const Machine& machine) {
  const std::string finding =
      fmt::format("granted {} of {} cores and {} of {} memory nodes", machine.cores(),
                  machine.all_cores, machine.nodes.size(), machine.all_nodes);
  if (machine.cores() == machine.all_cores && std::ssize(machine.nodes) == machine.all_nodes)
    return {"cpuset", true, finding};
  return {"cpuset", false, finding + ", so results speak for that part only",
          environment("SLURM_JOB_ID")
              ? "srun --exclusive --mem=0 --cpu-bind=none numagauge run"
              : "taskset -cp 0-8191 $$   # in a container, drop --cpuset-cpus and --cpuset-mems"};
}

Checkup container(const Machine& machine, const MemoryBudget& room) {
  if (const auto refusal = placement_refusal(); refusal && !sole_node()) {
    return {"container", false, *refusal,
            "docker run --cap-add SYS_NICE --security-opt seccomp=unconfined ..."};
  }
  if (const auto quota = cpu_quota(); quota && *quota < static_cast<double>(machine.cpus.size())) {
    return {"container", false,
            fmt::format("a CPU quota of {:.1f} CPUs throttles threads in the middle of samples",
                        *quota),
            "docker run --cpuset-cpus=LIST ...   # in place of --cpus"};
  }
  if (room.limited_by != "the machine" &&
      room.whole < 2 * memory_sized(machine, {{machine.cpus.front().id}})) {
    return {"container", false,
            fmt::format("{} leaves {}, so default sizes shrink", room.limited_by,
                        format_size(room.whole)),
            "ulimit -v unlimited   # or raise --memory (Docker), --mem (Slurm)"};
  }
  return {"container", true,
          placement_refusal() ? "placement calls are refused, which does no harm on one node"
                              : "placement calls work, and no quota is in the way"};
}

Checkup memory(const Machine& machine, const MemoryBudget& room) {
  const std::string drop_caches = "sync; echo 3 | sudo tee /proc/sys/vm/drop_caches";
  Seating all;
  for (const Cpu& cpu : machine.cpus) all.push_back({cpu.id});
  const Bytes needed = memory_sized(machine, all);
  Bytes largest = 0;
  for (const Domain& domain : machine.domains)
    largest = std::max(largest, machine.node(domain.nearest).size);
  for (const Domain& domain : machine.domains) {
    const Node& node = machine.node(domain.nearest);
    const std::string table =
        read_setting(fmt::format("/sys/devices/system/node/node{}/meminfo", node.id)).value_or("");
    const Bytes free = table_value(table, "MemFree").value_or(needed) * kKiB;
    if (room.nodes.at(node.id) < needed) {
      return {"memory", false,
              fmt::format("node {} has {} to spare, and a memory-sized set is {}", node.id,
                          format_size(room.nodes.at(node.id)), format_size(needed)),
              "ps -eo rss,pid,user,comm --sort=-rss | head"};
    }
    if (free < needed && machine.nodes.size() > 1)
      return {
          "memory", false,
          fmt::format("page cache fills node {}, so first-touch would spill to others", node.id),
          drop_caches};
    if (node.size < largest * 9 / 10 ||
        (!domain.has_memory() && std::ssize(machine.nodes) == machine.all_nodes)) {
      return {"memory", false,
              fmt::format("node {} has less memory than others, or none; a DIMM may be missing",
                          domain.node),
              "sudo dmidecode --type memory"};
    }
  }
  return {"memory", true,
          fmt::format("every node with CPUs has room for a memory-sized set ({})",
                      format_size(needed))};
}

Checkup tiering(const Strings& settings) {
  if (settings.at("tiering_demotion") == "true" || settings.at("tiering_demotion") == "1") {
    return {"tiering", false, "cold pages are demoted to slow memory, which can make cases invalid",
            "echo false | sudo tee /sys/kernel/mm/numa/demotion_enabled"};
  }
  if ((to_integer(settings.at("numa_balancing")).value_or(0) & 2) != 0) {
    return {"tiering", false,
            "hot pages are promoted from slow memory, which affects autonuma and advise",
            "sudo sysctl kernel.numa_balancing=1"};
  }
  return {"tiering", true, "no pages move between memory tiers"};
}

Checkup counters(const Machine& machine) {
  try {
    return {"counters", true, "likwid has access, as " + Likwid(machine.cpu_ids()).processor()};
  } catch (const Error& error) {
    const bool built = installed_file("libexec/numagauge/numagauge-likwid").has_value();
    return {"counters", false, fmt::format("--counters will give nothing: {}", error.what()),
            built ? "sudo modprobe msr && sudo chmod u+s /usr/sbin/likwid-accessD"
                  : "sudo apt-get install likwid && cmake --fresh --preset release"};
  }
}

}  // namespace

std::vector<Checkup> examine(const Machine& machine) {
  const Strings settings = machine_settings(machine);
  const MemoryBudget room = MemoryBudget::of(machine);
  return {balancing(machine),    huge_pages(),      governor(settings),
          other_load(machine),   cpuset(machine),   container(machine, room),
          memory(machine, room), tiering(settings), counters(machine)};
}

}  // namespace numagauge
