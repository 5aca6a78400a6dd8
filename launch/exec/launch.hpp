// How somebody's program is to be launched.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "placement/pages/kernel.hpp"
#include "topology/devices.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

// A number of threads, or one for each core or each CPU that the program gets.
struct ThreadCount {
  enum class Unit { threads, cores, cpus };

  Unit unit = Unit::threads;
  int number = 0;  // for Unit::threads

  // Reads "8", "cores" or "cpus", which `text` writes. Throws InputError.
  static ThreadCount parse(std::string_view text);
  std::string text() const;
  int on(const Machine& machine, const std::vector<int>& cpus) const;
};

struct Launch {
  std::string placement;  // one that check_placement accepts
  std::optional<ThreadCount> threads;
  Binding binding = Binding::spread;
  std::optional<PageKind> pages;
  std::string near;                // a device, as find_device takes it; empty for none
  IoDevices devices;               // the machine's, where `near` names one
  std::vector<std::string> files;  // those that the program maps, whose cached pages are placed too
  double arm_after_seconds = 0;
  Bytes serial_limit = 0;
};

// The number of threads for a launch on these CPUs, or none to leave it to the program. The user's
// OMP_NUM_THREADS counts, but it does not crowd a part of the machine with the threads of the
// whole.
std::optional<int> threads_on(const Launch& launch, const Machine& machine,
                              const std::vector<int>& cpus);

}  // namespace numagauge
