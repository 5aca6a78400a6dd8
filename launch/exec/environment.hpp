// The variables through which `exec` instructs the OpenMP runtime and the preloaded library.
// preload/support/settings.cpp reads the library's. All of these change this process's environment.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/exec/thread_plan.hpp"

namespace numagauge {

// Removes what an outer `exec` has left.
void forget_outer_launch();
// Removes the user's own settings for OpenMP's binding, and returns their names.
std::vector<std::string> remove_openmp_binding();
// The number of threads in OMP_NUM_THREADS, if that holds a single one.
std::optional<int> openmp_thread_count();
void export_thread_count(int threads);

// Marks that this rank has been confined to its share of the CPUs, and finds that mark.
void export_share();
bool has_outer_share();

void export_thread_plan(const ThreadPlan& plan, std::optional<int> threads);
// `cpus` are those on which the program may run.
void export_next_touch(double arm_after_seconds, const Machine& machine,
                       const std::vector<int>& cpus, int local_ranks);
void export_serial_limit(Bytes limit, const std::vector<int>& other_nodes);
// `which` is "preload" or "profile". Throws InputError if the library is not installed.
void preload_library(const std::string& which = "preload");

}  // namespace numagauge
