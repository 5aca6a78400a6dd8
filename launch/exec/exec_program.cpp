#include "launch/exec/exec_program.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "launch/exec/cached_file.hpp"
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

OwnCpus take_own_cpus(const Machine& machine, const std::vector<int>& granted,
                      const std::optional<LocalRank>& rank) {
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
  const std::vector<int> share = share_of_cpus(machine, granted, sharers);
  if (share.empty()) {
    return {.refusal = fmt::format("{} ranks share {}; start fewer, or grant more", sharers.count,
                                   count_of(granted.size(), "CPU"))};
  }
  bind_thread(share);
  export_share();
  return {share};
}

void warn_if_wholly_remote(const Launch& launch, const Mapping& mapping, const MemoryPolicy& memory,
                           const std::vector<int>& cpus, const Warn& warn) {
  const std::vector<int> page_nodes = memory.node_ids();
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
                                 const std::vector<int>& cpus, const std::optional<LocalRank>& rank,
                                 const std::string& name, const Warn& warn) {
  const OwnCpus own = take_own_cpus(mapping.machine(), cpus, rank);
  // "A thread for each core" counts the cores of a rank's share.
  std::optional<int> asked;
  if (launch.threads && !own.cpus.empty()) {
    asked = launch.threads->on(mapping.machine(), own.cpus);
    export_thread_count(*asked);
  }
  const std::optional<int> threads = openmp_thread_count();
  const ThreadPlan plan = plan_threads(mapping, own.cpus, threads, launch.binding);
  if (plan.cpus.empty()) {
    const std::string cause = own.cpus.empty()
                                  ? own.refusal
                                  : "the layout has none of this rank's CPUs; leave --layout out";
    warn(fmt::format("the threads of {} are not pinned: {}", name, cause));
    return cpus;
  }
  for (const std::string& variable : remove_openmp_binding())
    warn(fmt::format("{} is replaced, since the mapping pins the program's threads", variable));
  // Many set OMP_NUM_THREADS to 1 for every program, so only --threads 1 pins a serial one.
  export_thread_plan(plan, asked);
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

// A rank must not drop or move a file that its peers may have mapped already.
void place_files(const Launch& launch, const Machine& machine, const MemoryPolicy& memory,
                 const std::optional<LocalRank>& rank, const Warn& warn) {
  if (launch.files.empty() || sole_node()) return;
  if (rank && rank->count != 1) {
    throw InputError(
        "--files cannot run in each of several ranks; place them before the launcher starts: "
        "numagauge exec --placement {} --files FILE... -- true",
        launch.placement);
  }
  for (const std::string& path : launch.files) {
    const CachedFile file(path);
    const auto fault = memory.names_nodes() ? file.spread(memory, machine) : file.drop();
    if (fault) warn(fmt::format("{} is not placed: {}", path, *fault));
  }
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

std::optional<std::string> exec_obstacle(const Launch& launch, const Mapping& mapping,
                                         const std::string& path) {
  if (launch.placement == kAutoNextTouch) return next_touch_obstacle(path);
  // Pinning is all that a local policy adds; the others still place the pages without it.
  const bool only_pins = launch.near.empty() && !launch.pages && launch.files.empty() &&
                         confine(launch, mapping, 0).memory.mode == MemoryMode::local;
  if (!only_pins || has_own_openmp(path)) return std::nullopt;
  return preload_obstacle(path);
}

void exec_program(const Launch& launch, const Mapping& mapping, const std::string& path,
                  std::vector<std::string> program, const Warn& warn) {
  const std::string& name = program.front();
  const Machine& machine = mapping.machine();
  const std::optional<LocalRank> rank = local_rank();
  const auto [cpus, memory] = confine(launch, mapping, rank ? rank->index : 0);
  auto refusal = host_obstacle(launch, mapping, memory);
  if (!refusal) refusal = exec_obstacle(launch, mapping, path);
  if (refusal) throw InputError("cannot run {} under {}: {}", name, launch.placement, *refusal);
  if (memory.mode == MemoryMode::kernel_default && sole_node())
    warn("on one node the kernel's balancer has nothing to move");
  place_files(launch, machine, memory, rank, warn);

  forget_outer_launch();
  const bool is_confined = cpus.size() < machine.cpus.size();
  if (is_confined && !bind_thread(cpus)) {
    throw InputError("cannot keep {} to CPUs {}: {}; allow sched_setaffinity in the sandbox", name,
                     format_ids(cpus), errno_text());
  }
  const std::optional<int> threads = threads_on(launch, machine, cpus);
  if (threads) export_thread_count(*threads);

  const auto obstacle = preload_obstacle(path);
  std::vector<int> busy_cpus = cpus;
  if (!obstacle || has_own_openmp(path)) {
    busy_cpus = arrange_pinning(launch, mapping, cpus, rank, name, warn);
  } else {
    const std::string cause = split(*obstacle, ';').front();
    warn(fmt::format("{}'s pages are placed, but its threads are not pinned: {}", name, cause));
  }
  if (!obstacle) preload_library();
  if (launch.placement == kAutoNextTouch)
    arrange_next_touch(launch, mapping, rank, busy_cpus.front(), warn);
  warn_if_wholly_remote(launch, mapping, memory, busy_cpus, warn);
  if (launch.pages) set_page_size(*launch.pages);
  set_memory_policy(memory);
  replace_process(path, program);
}

}  // namespace numagauge
