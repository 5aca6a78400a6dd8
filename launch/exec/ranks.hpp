// The ranks that mpirun or srun starts on one host often get the same CPUs. Each must then keep to
// its own share of them, or all would pin their threads to the same few.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "topology/machine.hpp"

namespace numagauge {

// This process as a rank, by its launcher's variables.
struct LocalRank {
  int index = 0;
  std::optional<int> count;  // of the ranks on this host; some launchers do not tell
};
std::optional<LocalRank> local_rank();

// The ranks on this host that have the same CPUs as this one.
struct Sharers {
  int index = 0;  // this rank's place among them
  int count = 1;
  std::string doubt;  // why that cannot be known, as a clause; empty if it is known
};
// `granted` is this process's mask. Unless that is the whole host, this waits up to some seconds
// for the other ranks to reach `numagauge exec`, and reads their masks. It changes the process's
// name.
Sharers find_sharers(const LocalRank& rank, const std::vector<int>& granted);

// One sharer's part of `cpus`: neighbours, and whole cores where there are enough. None if there
// are fewer CPUs than sharers.
std::vector<int> share_of_cpus(const Machine& machine, const std::vector<int>& cpus,
                               const Sharers& sharers);

// The number of tasks on a node, from Slurm's list for all nodes, such as "4(x2),3".
std::optional<int> tasks_on_node(const std::string& list, int node);

}  // namespace numagauge
