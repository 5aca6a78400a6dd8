// The command line of mpirun or srun, taken apart so that words can go inside each rank.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/exec/program.hpp"

namespace numagauge {

class Launcher {
 public:
  // Hydra is the mpiexec of MPICH, MVAPICH and Intel MPI.
  enum class Kind { open_mpi, hydra, slurm };

  // Nothing unless the command starts with one of these launchers. Throws InputError if the
  // launcher or its program cannot be found, or if it starts several programs.
  static std::optional<Launcher> parse(const Words& command);

  Kind kind() const { return kind_; }
  const Words& program() const { return program_; }
  // The value of -np or its like, as it was typed.
  std::optional<std::string> ranks_word() const;
  // From its options or the job's variables. Throws InputError for an unreadable list of hosts.
  int hosts() const;
  // The variable that numbers the ranks on a host.
  std::string local_rank_variable() const;

  // The words before the program.
  Words as_typed() const;
  // The same, with the user's binding replaced. Each rank gets so many neighbouring `cores`, or
  // without a number is left unbound. `cpus` is a rank's part of a host as Slurm counts it.
  Words with_binding(int local_ranks, std::optional<int> cores, int cpus) const;
  // The whole command, with {ranks} as its number of ranks.
  Words as_template() const;
  // An srun for the same ranks, hosts and program.
  Launcher through_srun() const;

 private:
  struct Option {
    std::string name;  // without dashes
    std::string value;
    Words words;
  };

  std::size_t read_option(const Words& command, std::size_t index);
  const Option* find(std::string_view names) const;
  Words without(std::string_view names) const;

  Kind kind_ = Kind::slurm;
  std::string name_;
  std::vector<Option> options_;
  Words program_;
};

}  // namespace numagauge
