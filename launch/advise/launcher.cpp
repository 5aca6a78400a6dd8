#include "launch/advise/launcher.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

// Each list holds options' names, between spaces.
struct Dialect {
  std::string_view ranks;
  std::string_view binding;
  // Besides those above. Only an option whose value might be a program's name has to be here.
  std::string_view with_value;
  std::string_view with_two_values;
  std::string_view switches;  // those among `binding` that take no value
  std::string_view local_rank;
};

const Dialect& dialect_of(Launcher::Kind kind) {
  static const std::map<Launcher::Kind, Dialect> kDialects{
      {Launcher::Kind::open_mpi,
       {.ranks = "np n c",
        .binding =
            "bind-to map-by rank-by cpu-set cpu-list cpus-per-proc cpus-per-rank rf rankfile "
            "N npernode npersocket ppr pernode use-hwthread-cpus bind-to-core bind-to-socket "
            "bycore bynode byslot",
        .with_value =
            "H host hostfile machinefile x wd wdir path prefix output-filename stdin tune",
        .with_two_values = "mca gmca prtemca pmixmca",
        .switches = "pernode use-hwthread-cpus bind-to-core bind-to-socket bycore bynode byslot",
        .local_rank = "OMPI_COMM_WORLD_LOCAL_RANK"}},
      {Launcher::Kind::hydra,
       {.ranks = "np n",
        .binding = "bind-to map-by membind binding ppn perhost",
        .with_value = "host hosts f hostfile machinefile wdir launcher launcher-exec bootstrap rmk",
        .with_two_values = "env genv",
        .local_rank = "MPI_LOCALRANKID"}},
      {Launcher::Kind::slurm,
       {.ranks = "n ntasks",
        .binding = "c cpus-per-task cpu-bind cpu_bind mem-bind mem_bind m distribution hint "
                   "threads-per-core ntasks-per-node ntasks-per-socket ntasks-per-core",
        .with_value = "A account C constraint D chdir e error i input J job-name o output p "
                      "partition q qos w nodelist x exclude mpi export reservation comment prolog "
                      "epilog task-prolog task-epilog",
        .local_rank = "SLURM_LOCALID"}}};
  return kDialects.at(kind);
}

bool is_listed(const std::string& name, std::string_view names) {
  return !name.empty() && std::ranges::count(split(names, ' '), name) > 0;
}

// mpirun and mpiexec are the names of every MPI's launcher, so only its version tells which it is.
std::optional<Launcher::Kind> kind_of_launcher(const std::string& program) {
  const std::string name = split(file_name(program), '.').front();
  if (!is_listed(name, "srun mpirun mpiexec orterun prterun")) return std::nullopt;
  if (!find_program(program))
    throw InputError("cannot run {}: no such executable file; load its module, or check its path",
                     program);
  if (name == "srun") return Launcher::Kind::slurm;
  static std::map<std::string, std::string> versions;
  if (!versions.contains(program)) versions[program] = output_of({program, "--version"});
  const auto says = [&](const char* words) {
    return versions.at(program).find(words) != std::string::npos;
  };
  if (says("Open MPI") || says("OpenRTE") || says("PRRTE")) return Launcher::Kind::open_mpi;
  if (says("HYDRA") || says("Intel(R) MPI")) return Launcher::Kind::hydra;
  return std::nullopt;
}

bool names_a_program(const std::string& word) {
  return find_program(word) || find_program("./" + word);
}

// Each entry starts with a host's name, as in "node1:4" and "node1 slots=4".
int count_hosts(const std::vector<std::string>& entries) {
  std::set<std::string> hosts;
  for (const std::string& entry : entries)
    hosts.insert(entry.substr(0, entry.find_first_of(": \t#")));
  hosts.erase("");
  return std::max(static_cast<int>(hosts.size()), 1);
}

}  // namespace

std::optional<Launcher> Launcher::parse(const Words& command) {
  const std::optional<Kind> kind = kind_of_launcher(command.front());
  if (!kind) return std::nullopt;
  Launcher launcher;
  launcher.kind_ = *kind;
  launcher.name_ = command.front();
  std::size_t index = 1;
  while (index < command.size() && command[index].starts_with('-') && command[index] != "--")
    index = launcher.read_option(command, index);
  if (index < command.size() && command[index] == "--") ++index;
  if (index >= command.size()) {
    throw InputError(
        "found no program among the words of {0}; check its path, as in '{0} -n 4 ./solver'",
        launcher.name_);
  }
  launcher.program_.assign(command.begin() + static_cast<std::ptrdiff_t>(index), command.end());
  const bool has_several_programs = std::ranges::count(launcher.program_, ":") > 0 ||
                                    launcher.find("multi-prog app configfile") != nullptr;
  if (has_several_programs) {
    throw InputError(
        "advise takes one program for all ranks; let a script choose among several: {} -n 4 "
        "./script",
        launcher.name_);
  }
  return launcher;
}

// Returns the index of the word after the option. An option that is not known takes the next word
// as its value, unless that is another option or a program.
std::size_t Launcher::read_option(const Words& command, std::size_t index) {
  const Dialect& dialect = dialect_of(kind_);
  const std::string& word = command[index];
  const std::string bare = word.substr(std::min(word.find_first_not_of('-'), word.size()));
  Option option{.name = bare, .words = {word}};
  std::size_t values = 0;
  if (kind_ == Kind::slurm && !word.starts_with("--") && bare.size() > 1) {
    option = {bare.substr(0, 1), bare.substr(1), {word}};
  } else if (const std::size_t sign = bare.find('='); sign != std::string::npos) {
    option = {bare.substr(0, sign), bare.substr(sign + 1), {word}};
  } else if (is_listed(bare, dialect.with_two_values)) {
    values = 2;
  } else if (index + 1 < command.size() && !is_listed(bare, dialect.switches)) {
    const std::string& next = command[index + 1];
    const bool has_value = is_listed(bare, dialect.ranks) || is_listed(bare, dialect.binding) ||
                           is_listed(bare, dialect.with_value);
    if (has_value || (!next.starts_with('-') && !names_a_program(next))) values = 1;
  }
  for (++index; values > 0 && index < command.size(); --values, ++index) {
    option.value = command[index];
    option.words.push_back(command[index]);
  }
  options_.push_back(option);
  return index;
}

// The last one counts, as it does for the launcher.
const Launcher::Option* Launcher::find(std::string_view names) const {
  const Option* found = nullptr;
  for (const Option& option : options_) {
    if (is_listed(option.name, names)) found = &option;
  }
  return found;
}

Words Launcher::without(std::string_view names) const {
  Words words{name_};
  for (const Option& option : options_) {
    if (!is_listed(option.name, names)) append(words, option.words);
  }
  return words;
}

std::optional<std::string> Launcher::ranks_word() const {
  if (const Option* ranks = find(dialect_of(kind_).ranks)) return ranks->value;
  return kind_ == Kind::slurm ? environment("SLURM_NTASKS") : std::nullopt;
}

int Launcher::hosts() const {
  std::optional<std::string> count = environment("SLURM_JOB_NUM_NODES");
  if (kind_ == Kind::slurm) {
    if (const Option* nodes = find("N nodes")) count = nodes->value;
  } else if (const Option* list = find("H host hosts")) {
    return count_hosts(split(list->value, ','));
  } else if (const Option* file = find("hostfile machinefile f")) {
    return count_hosts(split(read_text_input(file->value), '\n'));
  } else if (const auto pbs_file = environment("PBS_NODEFILE")) {
    return count_hosts(split(read_text_input(*pbs_file), '\n'));
  }
  const auto number = to_integer(count.value_or("1"));
  if (!number || *number < 1 || *number > INT16_MAX)
    throw InputError("'{}' is no fixed number of nodes; give srun one, as in -N 2",
                     count.value_or(""));
  return static_cast<int>(*number);
}

std::string Launcher::local_rank_variable() const {
  return std::string(dialect_of(kind_).local_rank);
}

Words Launcher::as_typed() const { return without(""); }

Words Launcher::with_binding(int local_ranks, std::optional<int> cores, int cpus) const {
  Words words = without(dialect_of(kind_).binding);
  switch (kind_) {
    case Kind::open_mpi:
      append(words, {"--map-by", fmt::format("ppr:{}:node", local_ranks)});
      if (cores) words.back() += fmt::format(":PE={}", *cores);
      append(words, {"--bind-to", cores ? "core" : "none"});
      break;
    case Kind::hydra:
      append(words, {"-ppn", std::to_string(local_ranks)});
      append(words, {"-bind-to", cores ? fmt::format("core:{}", *cores) : "none"});
      break;
    case Kind::slurm:
      if (find("N nodes") == nullptr) words.push_back(fmt::format("--nodes={}", hosts()));
      append(words, {fmt::format("--ntasks-per-node={}", local_ranks),
                     fmt::format("--cpus-per-task={}", cpus), "--distribution=block:block",
                     cores ? "--cpu-bind=cores" : "--cpu-bind=none"});
      break;
  }
  return words;
}

Words Launcher::as_template() const {
  const Dialect& dialect = dialect_of(kind_);
  Words words = without(fmt::format("{} {}", dialect.ranks, dialect.binding));
  append(words, {kind_ == Kind::slurm ? "-n" : "-np", "{ranks}"});
  append(words, program_);
  return words;
}

Launcher Launcher::through_srun() const {
  if (kind_ == Kind::slurm) return *this;
  const auto option = [](const std::string& name, const std::string& value) {
    return Option{name, value, {fmt::format("--{}={}", name, value)}};
  };
  Launcher srun;
  srun.name_ = "srun";
  srun.options_ = {option("nodes", std::to_string(hosts())),
                   option("ntasks", ranks_word().value_or("1"))};
  srun.program_ = program_;
  return srun;
}

}  // namespace numagauge
