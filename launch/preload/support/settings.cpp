#include "launch/preload/support/settings.hpp"

#include <cstdlib>
#include <cstring>

#include "launch/preload/support/proc.hpp"

namespace numagauge::preload {
namespace {

// Another library's constructor may start a thread before ours has run, so no global of this
// library may be initialised at run time: that would wipe out what has been stored in it.
constinit Settings stored;
constinit bool is_read = false;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

unsigned long number_in(const char* name) {
  std::string_view text = variable(name);
  return take_number(text);
}

void read_pinning() {
  std::string_view cpus = variable("NUMAGAUGE_CPUS");
  while (!cpus.empty() && stored.cpu_count < kMostCpus) {
    const unsigned long cpu = take_number(cpus);
    if (cpu < kMostCpus) stored.cpus[stored.cpu_count++] = cpu;
  }
  stored.threads = static_cast<int>(number_in("NUMAGAUGE_THREADS"));
  const std::string_view places = variable("NUMAGAUGE_PLACES");
  stored.openmp_follows_us = !places.empty() && places == variable("OMP_PLACES");
}

void read_homes() {
  for (int node = 0; node < kMostNodes; ++node) stored.home_of_node[node] = node;
  std::string_view pairs = variable("NUMAGAUGE_HOMES");
  unsigned long previous_home = kMostNodes;
  while (!pairs.empty()) {
    const unsigned long node = take_number(pairs);
    const unsigned long home = take_number(pairs);
    if (node >= kMostNodes || home >= kMostNodes) continue;
    stored.home_of_node[node] = home;
    if (previous_home != kMostNodes && home != previous_home) stored.has_several_homes = true;
    previous_home = home;
  }
}

void read_next_touch() {
  stored.next_touch = !variable("NUMAGAUGE_ARM_AFTER_MS").empty();
  stored.arm_after = std::chrono::milliseconds(number_in("NUMAGAUGE_ARM_AFTER_MS"));
  read_homes();
  stored.has_local_peers = number_in("NUMAGAUGE_LOCAL_RANKS") > 1;
  stored.serial_limit = number_in("NUMAGAUGE_SERIAL_LIMIT");
  std::string_view nodes = variable("NUMAGAUGE_OTHER_NODES");
  while (!nodes.empty()) {
    const unsigned long node = take_number(nodes);
    if (node < kMostNodes) stored.other_nodes[node / 64] |= 1UL << (node % 64);
  }
}

}  // namespace

const Settings& settings() {
  if (is_read) return stored;
  stored.first_process = static_cast<long>(number_in("NUMAGAUGE_PID"));
  std::string_view error_file = variable("NUMAGAUGE_STDERR");
  stored.error_device = take_number(error_file);
  stored.error_inode = take_number(error_file);
  read_pinning();
  read_next_touch();
  is_read = true;
  return stored;
}

}  // namespace numagauge::preload
