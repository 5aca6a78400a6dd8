#include "launch/advise/question.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "launch/advise/launcher.hpp"
#include "launch/exec/environment.hpp"
#include "launch/exec/placements.hpp"

namespace numagauge {
namespace {

// A rank for each host, socket, node and core.
std::string usual_ranks(const Machine& machine, int hosts) {
  const auto nodes = static_cast<int>(nodes_near(machine.cpu_ids(), machine).size());
  const std::set<int> counts{hosts, hosts * machine.packages(), hosts * nodes,
                             hosts * machine.cores()};
  return fmt::format("{}", fmt::join(counts, ","));
}

void check_without_launcher(const Question& question, const Machine& machine) {
  if (question.ranks.empty() && !has_placeholder(question.command, kRanksName)) return;
  throw InputError(
      "ranks need mpirun or srun as the command's first word, so that a placement can go inside "
      "each; write: --ranks {} -- mpirun -np {{ranks}} PROGRAM, or use --set for a script's own "
      "argument",
      usual_ranks(machine, 1));
}

// `launcher` has its placeholder for ranks, if it was given one.
void check_ranks(const Question& question, const Launcher& launcher, const Machine& machine) {
  const int hosts = launcher.hosts();
  const auto refuse = [&](const std::string& cause) {
    // The remedy keeps the user's other placeholders, which the launcher's words have lost.
    Words fixed = launcher.as_template();
    const auto program_words = std::ssize(launcher.program());
    std::copy(question.command.end() - program_words, question.command.end(),
              fixed.end() - program_words);
    throw InputError("{}; write: --ranks {} -- {}", cause, usual_ranks(machine, hosts),
                     template_text(fixed));
  };
  const std::string word = launcher.ranks_word().value_or("");
  const bool has_placeholder_for_count = word == "{ranks}";
  if (!question.ranks.empty() && !has_placeholder_for_count)
    refuse("--ranks needs {ranks} as the launcher's number of ranks");
  if (question.ranks.empty() && has_placeholder(question.command, kRanksName))
    refuse("{ranks} needs --ranks");

  std::vector<std::int64_t> counts(question.ranks.begin(), question.ranks.end());
  if (counts.empty()) counts.push_back(to_integer(word).value_or(0));
  for (const std::int64_t count : counts) {
    if (count < 1) refuse("the launcher's options must say how many ranks it starts in all");
    if (count % hosts != 0)
      refuse(fmt::format("{} cannot be divided evenly among {} hosts", count_of(count, "rank"),
                         hosts));
    if (count / hosts > machine.cores()) {
      refuse(fmt::format("{} ranks need more than the {} that this job has", count,
                         count_of(static_cast<std::uint64_t>(hosts) * machine.cores(), "core")));
    }
  }
}

// A placement is left out where it can only repeat another.
std::vector<std::string> usual_placements(Question& question, const Mapping& mapping,
                                          bool has_launcher) {
  std::vector<std::string> placements = program_placements();
  std::erase(placements, kPreferred);
  if (question.is_as_released) {
    std::erase(placements, kOneSocket);
    return placements;
  }
  const Machine& machine = mapping.machine();
  Launch launch = question.common;
  launch.placement = local_placement();
  const std::vector<int> cpus = confine(launch, mapping, 0).cpus;
  if (nodes_near(cpus, machine).size() == 1) {
    question.notes.push_back(
        fmt::format("on one node all placements put pages alike, so only {} ran beside as-is; "
                    "--placement names others",
                    launch.placement));
    return {launch.placement};
  }
  const auto is_on_first_socket = [&](int cpu) {
    return machine.cpu(cpu).package == machine.cpu(cpus.front()).package;
  };
  if (std::ranges::all_of(cpus, is_on_first_socket)) std::erase(placements, kOneSocket);
  // Ranks are to fill the allocation, and its memory.
  std::erase_if(placements, [&](const std::string& placement) {
    launch.placement = placement;
    return has_launcher && confine(launch, mapping, 0).memory.mode == MemoryMode::bind;
  });
  return placements;
}

void choose_threads(Question& question, const Machine& machine, bool has_launcher) {
  question.as_is_threads = question.threads;
  if (!question.threads.empty() || question.is_as_released) return;
  const bool must_fill = !question.ranks.empty() || has_placeholder(question.command, kThreadsName);
  if (openmp_thread_count() && !must_fill) return;
  const ThreadCount on_cores{ThreadCount::Unit::cores};
  const bool has_siblings = std::ssize(machine.cpus) > machine.cores();
  if (must_fill) question.as_is_threads = {on_cores};
  if (must_fill || has_launcher || has_siblings) question.threads = {on_cores};
  if (has_siblings) question.threads.push_back({ThreadCount::Unit::cpus});
}

}  // namespace

void Question::complete(const Mapping& mapping, bool has_own_placements) {
  const Machine& machine = mapping.machine();
  check_placeholders(command, settings, !ranks.empty());
  Strings first_values;
  for (const Setting& setting : settings) first_values[setting.name] = setting.values.front();
  const std::optional<Launcher> launcher = Launcher::parse(fill_in(command, first_values));
  if (launcher) {
    check_ranks(*this, *launcher, machine);
    uses_srun = launcher->kind() == Launcher::Kind::slurm;
  } else {
    check_without_launcher(*this, machine);
  }
  if (!has_own_placements) placements = usual_placements(*this, mapping, launcher.has_value());
  choose_threads(*this, machine, launcher.has_value());
}

}  // namespace numagauge
