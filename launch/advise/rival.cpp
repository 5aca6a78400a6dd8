#include "launch/advise/rival.hpp"

#include <algorithm>

#include "launch/advise/command_template.hpp"
#include "launch/advise/launcher.hpp"
#include "launch/exec/exec_program.hpp"
#include "launch/exec/ranks.hpp"

namespace numagauge {
namespace {

using Shares = std::vector<Confinement>;  // by local rank

// Ranks that are confined to the same CPUs divide them. A share is empty if there are too few.
Shares divide_among_ranks(const Launch& launch, const Mapping& mapping, int local_ranks) {
  Shares shares;
  std::map<std::vector<int>, Sharers> groups;
  for (int rank = 0; rank < local_ranks; ++rank) {
    shares.push_back(confine(launch, mapping, rank));
    ++groups.try_emplace(shares.back().cpus, Sharers{.count = 0}).first->second.count;
  }
  for (Confinement& share : shares) {
    Sharers& sharers = groups.at(share.cpus);
    const bool has_core_for_each = mapping.machine().count_cores(share.cpus) >= sharers.count;
    share.cpus = has_core_for_each ? share_of_cpus(mapping.machine(), share.cpus, sharers)
                                   : std::vector<int>{};
    ++sharers.index;
  }
  return shares;
}

class RivalMaker {
 public:
  RivalMaker(const RivalSpec& spec, const Mapping& mapping)
      : spec_(spec), mapping_(mapping), machine_(mapping.machine()), launch_(spec.launch) {
    if (is_as_is()) launch_ = {.placement = local_placement(), .threads = spec.launch.threads};
  }

  Rival make() {
    // The number of threads depends on that of the ranks, so the command is filled in twice.
    Strings values = spec_.settings;
    if (spec_.ranks) values[kRanksName] = std::to_string(*spec_.ranks);
    values[kThreadsName] = "1";
    divide_machine(Launcher::parse(fill_in(spec_.command, values)));
    if (rival_.cpus.empty()) return rival_;
    values[kThreadsName] = std::to_string(rival_.threads.value_or(1));
    const Words command = fill_in(spec_.command, values);
    const std::optional<Launcher> launcher = Launcher::parse(command);

    Invocation& invocation = rival_.invocation;
    invocation.program = launcher ? launcher->program() : command;
    const std::string path = locate_program(invocation.program, "numagauge exec --placement P");
    if (!is_as_is()) describe_placement(path);
    invocation.launch = launcher ? words_for_ranks(*launcher) : words_for_one_process();

    Words shell = invocation.launch;
    Words slurm =
        launcher ? words_for_ranks(launcher->through_srun()) : srun_for_one_task(machine_);
    if (!launcher) append(slurm, shell);
    append(shell, invocation.program);
    append(slurm, invocation.program);
    const std::string preparation = is_as_is() ? "" : preparing_lines(launch_, invocation.memory);
    rival_.recipe = make_recipe(preparation, shell, slurm, is_through_exec_);
    invocation.binds_ranks = launcher && !is_as_is();
    return rival_;
  }

 private:
  bool is_as_is() const { return spec_.launch.placement == kAsIs; }

  void divide_machine(const std::optional<Launcher>& launcher) {
    if (launcher) {
      rival_.ranks = static_cast<int>(to_integer(launcher->ranks_word().value_or("")).value_or(1));
      rival_.invocation.hosts = launcher->hosts();
    }
    const int local_ranks = std::max(rival_.ranks.value_or(1) / rival_.invocation.hosts, 1);
    shares_ = divide_among_ranks(launch_, mapping_, local_ranks);
    const auto cpus_of_share = [](const Confinement& share) { return share.cpus.size(); };
    rival_.cpus = std::ranges::min(shares_, {}, cpus_of_share).cpus;
    if (rival_.cpus.empty()) {
      rival_.obstacle =
          fmt::format("it has too few cores for {}; try fewer", count_of(local_ranks, "rank"));
      return;
    }
    if (launch_.threads || !is_as_is()) rival_.threads = threads_on(launch_, machine_, rival_.cpus);
    if (launcher && rival_.threads > std::ssize(rival_.cpus)) {
      rival_.obstacle = fmt::format(
          "each of {} has only {} for its {} threads; try fewer", count_of(local_ranks, "rank"),
          count_of(rival_.cpus.size(), "CPU"), rival_.threads.value_or(0));
    }
  }

  void describe_placement(const std::string& path) {
    Invocation& invocation = rival_.invocation;
    invocation.memory = shares_.front().memory;
    // Ranks that are near different devices still share a file.
    for (const Confinement& share : shares_)
      invocation.memory.nodes.insert(share.memory.nodes.begin(), share.memory.nodes.end());
    invocation.pages = launch_.pages;
    invocation.has_closing_line = launch_.placement == kAutoNextTouch;
    is_through_exec_ = spec_.always_through_exec || need_for_numagauge(launch_, invocation.memory);
    if (!rival_.obstacle) rival_.obstacle = host_obstacle(launch_, mapping_, invocation.memory);
    if (!rival_.obstacle && is_through_exec_)
      rival_.obstacle = exec_obstacle(launch_, mapping_, path);
  }

  Words thread_variable() const {
    if (!rival_.threads) return {};
    return {"env", fmt::format("OMP_NUM_THREADS={}", *rival_.threads)};
  }

  Words words_for_one_process() const {
    if (is_as_is()) return thread_variable();
    return is_through_exec_ ? exec_words(launch_, spec_.layout)
                            : placing_words(launch_, mapping_, spec_.layout);
  }

  // A launcher can deal out all cores in order. mpirun would also deal out those that a mask
  // withholds from us.
  bool can_bind(const Launcher& launcher) const {
    const bool has_all_cpus = confine(launch_, mapping_, 0).cpus.size() == machine_.cpus.size();
    return has_all_cpus &&
           (launcher.kind() == Launcher::Kind::slurm || is_wholly_granted(machine_));
  }

  // A shell in each rank chooses that rank's numactl.
  Words choice_by_rank(const Launcher& launcher) const {
    std::string script = fmt::format("case ${} in", launcher.local_rank_variable());
    for (std::size_t rank = 0; rank < shares_.size(); ++rank) {
      script += fmt::format(R"( {}) exec {} "$@";;)", rank,
                            shell_command(numactl_words(shares_[rank], machine_)));
    }
    return {"sh", "-c", script + " esac; exit 1", "sh"};
  }

  Words words_for_ranks(const Launcher& launcher) const {
    if (is_as_is()) {
      Words words = launcher.as_typed();
      append(words, thread_variable());
      return words;
    }
    const auto local_ranks = static_cast<int>(shares_.size());
    const int cores = machine_.cores() / local_ranks;
    const int cpus = cores * (slurm_cpus(machine_) / machine_.cores());
    const bool is_bound = can_bind(launcher);
    Words words =
        launcher.with_binding(local_ranks, is_bound ? std::optional(cores) : std::nullopt, cpus);
    if (is_through_exec_) {
      append(words, exec_words(launch_, spec_.layout));
      return words;
    }
    append(words, variable_words(launch_, mapping_, rival_.cpus, true));
    append(words, is_bound ? numactl_words({machine_.cpu_ids(), shares_.front().memory}, machine_)
                           : choice_by_rank(launcher));
    return words;
  }

  const RivalSpec& spec_;
  const Mapping& mapping_;
  const Machine& machine_;
  Launch launch_;
  Shares shares_;
  bool is_through_exec_ = false;
  Rival rival_;
};

}  // namespace

Rival make_rival(const RivalSpec& spec, const Mapping& mapping) {
  return RivalMaker(spec, mapping).make();
}

}  // namespace numagauge
