#include "launch/exec/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "launch/exec/environment.hpp"
#include "launch/exec/executable.hpp"
#include "launch/exec/placements.hpp"
#include "launch/exec/ranks.hpp"
#include "launch/exec/thread_plan.hpp"
#include "placement/pages/kernel.hpp"
#include "topology/affinity.hpp"

namespace numagauge {
namespace {

// The CPUs that the program has to itself, or why it is not pinned.
struct OwnCpus {
  std::vector<int> cpus;
  std::string refusal;
};

OwnCpus take_own_cpus(const Machine& machine, const std::optional<LocalRank>& rank) {
  const std::vector<int> granted = machine.cpu_ids();
  // Setting the mask that it has already also tells whether the kernel allows pinning at all. It
  // undoes what our own OpenMP runtime has made of a user's OMP_PROC_BIND.
  if (!bind_thread(granted)) {
    return {.refusal = fmt::format("the kernel refuses to set their affinity ({}); allow "
                                   "sched_setaffinity in the sandbox",
                                   errno_text())};
  }
  // An `exec` within another has its share already.
  if (!rank || has_outer_share()) return {granted};

  const Sharers sharers = find_sharers(*rank, granted);
  if (!sharers.doubt.empty()) {
    return {.refusal = fmt::format("other ranks may have the same CPUs, and {}; have the launcher "
                                   "bind each rank to CPUs of its own",
                                   sharers.doubt)};
  }
  const std::vector<int> share = share_of_cpus(machine, sharers);
  if (share.empty()) {
    return {.refusal = fmt::format("{} ranks share {}; start fewer, or grant more", sharers.count,
                                   count_of(granted.size(), "CPU"))};
  }
  bind_thread(share);
  export_share();
  return {share};
}

std::vector<int> nodes_near(const std::vector<int>& cpus, const Machine& machine) {
  std::set<int> nodes;
  for (const int cpu : cpus) nodes.insert(machine.domain_of(cpu).nearest);
  return {nodes.begin(), nodes.end()};
}

void warn_if_wholly_remote(const Launch& launch, const Mapping& mapping,
                           const std::vector<int>& cpus, const Warn& warn) {
  const std::vector<int> page_nodes = placement_nodes(launch.placement, mapping);
  const std::vector<int> thread_nodes = nodes_near(cpus, mapping.machine());
  const bool has_common_node =
      std::ranges::find_first_of(page_nodes, thread_nodes) != page_nodes.end();
  if (page_nodes.empty() || has_common_node) return;
  warn(fmt::format(
      "every access will be remote: the threads run on node {}, but {} puts the pages on node {}; "
      "to run beside them, start it under 'numactl --cpunodebind' with that node",
      format_ids(thread_nodes), launch.placement, format_ids(page_nodes)));
}

// Returns the CPUs on which the expected threads will run.
std::vector<int> arrange_pinning(const Launch& launch, const Mapping& mapping,
                                 const std::optional<LocalRank>& rank, const std::string& name,
                                 const Warn& warn) {
  const OwnCpus own = take_own_cpus(mapping.machine(), rank);
  const std::optional<int> threads = openmp_thread_count();
  const ThreadPlan plan = plan_threads(mapping, own.cpus, threads, launch.binding);
  if (plan.cpus.empty()) {
    const std::string cause = own.cpus.empty()
                                  ? own.refusal
                                  : "the layout has none of this rank's CPUs; leave --layout out";
    warn(fmt::format("the threads of {} are not pinned: {}", name, cause));
    return mapping.machine().cpu_ids();
  }
  for (const std::string& variable : remove_openmp_binding())
    warn(fmt::format("{} is replaced, since the mapping pins the program's threads", variable));
  // Many set OMP_NUM_THREADS to 1 for every program, so only --threads 1 pins a serial one.
  export_thread_plan(plan, launch.threads);
  std::vector<int> busy = plan.cpus;
  if (threads) busy.resize(std::min<std::size_t>(busy.size(), *threads));
  return busy;
}

void arrange_next_touch(const Launch& launch, const Mapping& mapping,
                        const std::optional<LocalRank>& rank, int main_cpu, const Warn& warn) {
  constexpr int kSeveralRanks = 2;
  const int local_ranks = rank ? rank->count.value_or(kSeveralRanks) : 1;
  const Machine& machine = mapping.machine();
  std::vector<int> cpus = thread_cpus();
  std::erase_if(cpus, [&](int cpu) { return !machine.has_cpu(cpu); });
  export_next_touch(launch.arm_after_seconds, machine, cpus, local_ranks);
  if (launch.serial_limit == 0) return;
  std::vector<int> others = nodes_near(cpus, machine);
  std::erase(others, machine.domain_of(main_cpu).nearest);
  if (others.empty()) {
    warn("--serial-limit has no effect, since there is no second node to take the rest");
    return;
  }
  export_serial_limit(launch.serial_limit, others);
}

[[noreturn]] void replace_process(const std::string& path, std::vector<std::string>& program) {
  std::vector<char*> words;
  for (std::string& word : program) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(path.c_str(), words.data());
  throw InputError("cannot run {}: {}; check that it is a program for this machine", path,
                   errno_text());
}

}  // namespace

void exec_program(const Launch& launch, const Mapping& mapping, const std::string& path,
                  std::vector<std::string> program, const Warn& warn) {
  const std::string& name = program.front();
  if (const auto obstacle = placement_obstacle(launch.placement, mapping, path))
    throw InputError("cannot run {} under {}: {}", name, launch.placement, *obstacle);
  if (uses_balancer(launch.placement) && sole_node())
    warn("on one node the kernel's balancer has nothing to move");
  forget_outer_launch();
  if (launch.threads) export_thread_count(*launch.threads);

  const std::optional<LocalRank> rank = local_rank();
  const auto obstacle = preload_obstacle(path);
  std::vector<int> busy_cpus = mapping.machine().cpu_ids();
  if (!obstacle || has_own_openmp(path)) {
    busy_cpus = arrange_pinning(launch, mapping, rank, name, warn);
  } else {
    const std::string cause = split(*obstacle, ';').front();
    warn(fmt::format("{}'s pages are placed, but its threads are not pinned: {}", name, cause));
  }
  if (!obstacle) preload_library();
  if (launch.placement == kAutoNextTouch)
    arrange_next_touch(launch, mapping, rank, busy_cpus.front(), warn);
  warn_if_wholly_remote(launch, mapping, busy_cpus, warn);
  set_memory_policy(launch.placement, mapping);
  replace_process(path, program);
}

}  // namespace numagauge
