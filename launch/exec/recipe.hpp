// A launch as shell commands that need no numagauge: numactl, and OpenMP's variables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/exec/placements.hpp"
#include "launch/exec/program.hpp"
#include "results/records/case_facts.hpp"

namespace numagauge {

// Why only `numagauge exec` can give this launch, if so: the placement is its own, or this host
// lacks a tool.
std::optional<std::string> need_for_numagauge(const Launch& launch, const MemoryPolicy& memory);

// These words go before the program, and each kind runs what follows it.
// "numagauge exec --placement ... --". `layout` is as the user named it, or empty.
Words exec_words(const Launch& launch, const std::string& layout);
// "env OMP_NUM_THREADS=8 OMP_PLACES=cores ...", with the page size. In a rank, `cpus` stand for any
// rank's share.
Words variable_words(const Launch& launch, const Mapping& mapping, const std::vector<int>& cpus,
                     bool is_rank);
// "numactl --interleave=0,1", with the CPUs unless those are all that is granted. It may be empty.
Words numactl_words(const Confinement& confined, const Machine& machine);
// The words for a program without a launcher: the last two kinds, or else the first.
Words placing_words(const Launch& launch, const Mapping& mapping, const std::string& layout);

// Whether this process may use every CPU of the machine.
bool is_wholly_granted(const Machine& machine);
// The granted CPUs as Slurm counts them: some sites count a core as one.
int slurm_cpus(const Machine& machine);
// "srun ..." for one task on all of a node's granted CPUs.
Words srun_for_one_task(const Machine& machine);
// The lines that come before the command: comments, and those that place the launch's files.
std::string preparing_lines(const Launch& launch, const MemoryPolicy& memory);
// A recipe's two scripts, from those lines and the two commands.
Recipe make_recipe(const std::string& preparation, const Words& shell, const Words& slurm,
                   bool needs_numagauge);

}  // namespace numagauge
