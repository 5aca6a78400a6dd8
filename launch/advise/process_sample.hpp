// What /proc says of some processes and their descendants, at one moment. A process may end at any
// time, and is then simply missing.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace numagauge {

struct ThreadSample {
  int cpu = 0;  // on which it last ran
  bool is_runnable = false;
  double cpu_seconds = 0;
};

struct FamilySample {
  std::vector<int> processes;
  std::map<int, ThreadSample> threads;  // by id
};
FamilySample sample_family(const std::vector<int>& ancestors);

struct MemorySample {
  // Anonymous, shared and file pages. Those that several of the processes map count once.
  std::map<int, double> bytes_by_node;
  double private_bytes = 0;
  std::map<std::string, double> bytes_by_file;  // those that are mapped, by the kernel's name

  // Adds the text of one process's numa_maps after another's.
  static MemorySample parse(const std::vector<std::string>& numa_maps);
  double total() const;
};
// This walks the processes' page tables, which slows them down.
MemorySample sample_memory(const std::vector<int>& processes);
// The share of their anonymous memory that lies in transparent huge pages.
double huge_page_share(const std::vector<int>& processes);

}  // namespace numagauge
