// Runs a program with the profiler's library, as if the user had started it directly.
#pragma once

#include <string>
#include <vector>

#include "launch/profile/recording.hpp"
#include "topology/machine.hpp"

namespace numagauge::profiling {

// Throws InputError, with the cause and the remedy, if the program at `path` cannot be profiled.
void check_can_profile(const std::string& path, const std::vector<std::string>& words);

// The program has our streams, terminal and process group, and gets the signals that are sent to
// us. `overhead` is the part of its time that sampling may take. Returns its wait status, and
// throws InputError if it cannot be started.
int run_profiled(const std::string& path, std::vector<std::string> words, const LedgerFile& ledgers,
                 double overhead, const Machine& host);

// Ends this process as the program ended, so that a shell or a launcher sees the same.
[[noreturn]] void end_like(int wait_status);

}  // namespace numagauge::profiling
