#include "launch/exec/ranks.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <filesystem>
#include <map>
#include <set>
#include <thread>

#include "base/clock.hpp"
#include "base/files.hpp"

namespace numagauge {
namespace {

using Variables = std::map<std::string, std::string>;
using CpuSet = std::set<int>;

struct Launcher {
  const char* index;
  const char* count;  // empty if it has no such variable
};
// mpirun comes before Slurm, whose variables a rank inherits from the job around it.
constexpr Launcher kLaunchers[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"FLUX_TASK_LOCAL_ID", ""},
};
// Two ranks belong to the same job if they agree in all of these.
constexpr const char* kJobVariables[] = {
    "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_KVSNAME", "PALS_APID", "FLUX_JOB_ID",
    "SLURM_JOB_ID",   "SLURM_STEP_ID",           "SLURM_NODEID"};

// The ranks find each other by their processes' names. One that is looking takes the first, and
// the second once it has seen all. None goes on to narrow its mask while another is still looking.
constexpr const char* kLookingName = "numagauge-looks";
constexpr const char* kWaitingName = "numagauge-waits";

// Ranks start within moments of each other, but each must first read the machine's topology.
constexpr double kLongestWaitSeconds = 10;
// A rank with a single CPU has nothing to divide, and shows itself only for the others' sake.
constexpr double kCourtesyWaitSeconds = 1;
constexpr std::chrono::milliseconds kPauseBetweenLooks{5};

std::string value_in(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

std::optional<int> number_in(const Variables& variables, const std::string& name) {
  const auto number = to_integer(value_in(variables, name));
  if (!number || *number < 0 || *number > INT_MAX) return std::nullopt;
  return static_cast<int>(*number);
}

void add_variable(const std::string& entry, Variables& variables) {
  const std::size_t sign = entry.find('=');
  if (sign != std::string::npos) variables[entry.substr(0, sign)] = entry.substr(sign + 1);
}

Variables own_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) add_variable(*entry, variables);
  return variables;
}

Variables variables_of(const std::filesystem::path& process) {
  Variables variables;
  for (const std::string& entry : split(read_setting(process / "environ").value_or(""), '\0'))
    add_variable(entry, variables);
  return variables;
}

std::optional<LocalRank> slurm_rank(const Variables& variables) {
  const auto index = number_in(variables, "SLURM_LOCALID");
  if (!index) return std::nullopt;
  // A batch script has the local id 0 too, but is no task of a step.
  const std::string list = value_in(variables, "SLURM_STEP_TASKS_PER_NODE");
  if (*index == 0 && list.empty()) return std::nullopt;
  return LocalRank{*index, tasks_on_node(list, number_in(variables, "SLURM_NODEID").value_or(0))};
}

std::optional<LocalRank> rank_in(const Variables& variables) {
  for (const Launcher& launcher : kLaunchers) {
    const auto index = number_in(variables, launcher.index);
    if (index) return LocalRank{*index, number_in(variables, launcher.count)};
  }
  return slurm_rank(variables);
}

bool is_same_job(const Variables& ours, const Variables& theirs) {
  return std::ranges::all_of(kJobVariables, [&](const char* name) {
    return value_in(ours, name) == value_in(theirs, name);
  });
}

// "0-3,8"
CpuSet parse_cpu_list(const std::string& list) {
  constexpr std::int64_t kHighestCpu = 65535;
  CpuSet cpus;
  for (const std::string& range : split(list, ',')) {
    const std::vector<std::string> ends = split(range, '-');
    const auto first = to_integer(ends.front());
    const auto last = to_integer(ends.back());
    if (!first || !last || *last > kHighestCpu) continue;
    for (auto cpu = *first; cpu <= *last; ++cpu) cpus.insert(static_cast<int>(cpu));
  }
  return cpus;
}

CpuSet mask_of_process(const std::filesystem::path& process) {
  constexpr std::string_view kKey = "Cpus_allowed_list:";
  for (const std::string& line : split(read_setting(process / "status").value_or(""), '\n')) {
    if (line.starts_with(kKey)) return parse_cpu_list(line.substr(kKey.size()));
  }
  return {};
}

struct Peer {
  std::filesystem::path process;
  CpuSet mask;
};
using Peers = std::map<int, Peer>;  // by local rank

void look_for_peers(const Variables& ours, Peers& peers) {
  std::error_code gone;
  std::filesystem::directory_iterator entry("/proc", gone);
  for (; !gone && entry != std::filesystem::directory_iterator(); entry.increment(gone)) {
    const std::filesystem::path& process = entry->path();
    if (!to_integer(process.filename().string())) continue;
    const auto name = read_setting(process / "comm");
    if (name != kLookingName && name != kWaitingName) continue;
    const Variables theirs = variables_of(process);
    const auto rank = rank_in(theirs);
    if (rank && is_same_job(ours, theirs))
      peers.emplace(rank->index, Peer{process, mask_of_process(process)});
  }
}

bool is_any_looking(const Peers& peers) {
  return std::ranges::any_of(peers, [](const auto& entry) {
    return read_setting(entry.second.process / "comm") == kLookingName;
  });
}

// Returns those that it has found in time, and this rank among them.
Peers meet_peers(const LocalRank& rank, const std::vector<int>& granted, double seconds) {
  const Variables ours = own_variables();
  Peers peers{{rank.index, {"/proc/self", CpuSet(granted.begin(), granted.end())}}};
  const Stopwatch waited;
  prctl(PR_SET_NAME, kLookingName);
  look_for_peers(ours, peers);
  while (std::ssize(peers) < *rank.count && waited.seconds() < seconds) {
    std::this_thread::sleep_for(kPauseBetweenLooks);
    look_for_peers(ours, peers);
  }
  prctl(PR_SET_NAME, kWaitingName);
  while (is_any_looking(peers) && waited.seconds() < 2 * kLongestWaitSeconds)
    std::this_thread::sleep_for(kPauseBetweenLooks);
  return peers;
}

bool overlap(const CpuSet& left, const CpuSet& right) {
  return std::ranges::any_of(left, [&](int cpu) { return right.contains(cpu); });
}

Sharers sharers_among(const Peers& peers, int own_index) {
  const CpuSet& ours = peers.at(own_index).mask;
  Sharers sharers{.count = 0};
  for (const auto& [index, peer] : peers) {
    if (peer.mask == ours) {
      ++sharers.count;
      if (index < own_index) ++sharers.index;
    } else if (overlap(peer.mask, ours)) {
      return {.doubt = fmt::format("local rank {} has some of them, but not all", index)};
    }
  }
  return sharers;
}

// The CPUs of each core, or each CPU alone, in the hardware's order.
std::vector<std::vector<int>> units_to_share(const Machine& machine, const CpuSet& cpus,
                                             bool whole_cores) {
  std::vector<std::vector<int>> units;
  int last_core = -1;
  for (const Cpu& cpu : machine.cpus) {
    if (!cpus.contains(cpu.id)) continue;
    if (!whole_cores || cpu.core != last_core) units.emplace_back();
    units.back().push_back(cpu.id);
    last_core = cpu.core;
  }
  return units;
}

}  // namespace

std::optional<int> tasks_on_node(const std::string& list, int node) {
  std::int64_t nodes_so_far = 0;
  for (const std::string& entry : split(list, ',')) {
    const std::size_t bracket = entry.find("(x");
    const auto tasks = to_integer(entry.substr(0, bracket));
    std::optional<std::int64_t> nodes = 1;
    if (bracket != std::string::npos)
      nodes = to_integer(split(entry.substr(bracket + 2), ')').front());
    if (!tasks || !nodes) return std::nullopt;
    nodes_so_far += *nodes;
    if (node < nodes_so_far) return static_cast<int>(*tasks);
  }
  return std::nullopt;
}

std::optional<LocalRank> local_rank() { return rank_in(own_variables()); }

Sharers find_sharers(const LocalRank& rank, const std::vector<int>& granted) {
  if (rank.count == 1) return {};
  const bool is_count_known = rank.count && rank.index < *rank.count;
  const bool has_whole_host = std::ssize(granted) == sysconf(_SC_NPROCESSORS_ONLN);
  if (is_count_known && has_whole_host) return {rank.index, *rank.count};
  if (granted.size() == 1) {
    if (is_count_known) meet_peers(rank, granted, kCourtesyWaitSeconds);
    return {};
  }
  if (!is_count_known) return {.doubt = "its launcher does not tell how many run on this host"};

  const Peers peers = meet_peers(rank, granted, kLongestWaitSeconds);
  if (std::ssize(peers) >= *rank.count) return sharers_among(peers, rank.index);
  return {.doubt = fmt::format("only {} of the {} on this host were found under numagauge exec",
                               peers.size(), *rank.count)};
}

std::vector<int> share_of_cpus(const Machine& machine, const std::vector<int>& cpus,
                               const Sharers& sharers) {
  const auto units = units_to_share(machine, {cpus.begin(), cpus.end()},
                                    machine.count_cores(cpus) >= sharers.count);
  const auto count = static_cast<std::size_t>(sharers.count);
  if (units.size() < count) return {};
  const std::size_t first = units.size() * sharers.index / count;
  const std::size_t end = units.size() * (sharers.index + 1) / count;
  std::vector<int> share;
  for (std::size_t unit = first; unit < end; ++unit)
    share.insert(share.end(), units[unit].begin(), units[unit].end());
  return share;
}

}  // namespace numagauge
