// What decides which counters a machine has. It speaks of the whole machine, granted or not.
#pragma once

#include <string>

namespace numagauge {

struct Platform {
  static Platform host();
  // Fills in what the text of /proc/cpuinfo tells: the id, the brand and the sockets.
  static Platform from_cpuinfo(const std::string& text);

  std::string id;     // "GenuineIntel-6-8F-8", or on Arm "0x41-0xd0c"
  std::string brand;  // "Intel(R) Xeon(R) CPU Max 9480"
  int sockets = 1;
  int nodes_with_cpus = 1;
  bool has_counters = true;   // whether the kernel found a processor with hardware counters
  bool has_watchdog = false;  // the kernel's NMI watchdog, which holds one of the counters
};

}  // namespace numagauge
