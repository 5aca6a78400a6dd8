// What `numagauge exec` has put into the environment. exec/environment.cpp writes it.
#pragma once

#include <array>
#include <cstdint>

#include "launch/preload/support/kernel.hpp"

namespace numagauge::preload {

struct Settings {
  long first_process = 0;  // the id of the process that `exec` turned into the program
  // The file that was standard error then.
  unsigned long error_device = 0;
  unsigned long error_inode = 0;

  // In the order in which threads take them. With none, no thread is pinned.
  std::array<std::uint16_t, kMostCpus> cpus{};
  int cpu_count = 0;
  int threads = 0;                 // how many workers to expect; 0 if that is not known
  bool openmp_follows_us = false;  // OMP_PLACES is still the one that `exec` set

  bool next_touch = false;
  Time arm_after{};
  // For each node, the one that serves its CPUs: itself, unless it has no memory.
  std::array<std::uint16_t, kMostNodes> home_of_node{};
  bool has_several_homes = false;
  bool has_local_peers = false;  // it is an MPI rank, with others on this host
  Bytes serial_limit = 0;
  std::array<unsigned long, kMostNodes / 64> other_nodes{};  // a mask, as mbind takes it
};

// The first call reads the environment. It comes before the process has a second thread.
const Settings& settings();

}  // namespace numagauge::preload
