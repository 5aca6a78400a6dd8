// Samples where another program's pages and threads are.
#pragma once

#include <map>
#include <set>
#include <string>

#include "base/process.hpp"
#include "harness/run/trial.hpp"

namespace numagauge {

class Watch {
 public:
  // The machine must outlive the watch.
  explicit Watch(const Machine& machine) : machine_(machine) {}

  // Samples the process and its descendants until it ends, and returns its wait status. Throws
  // Stopped if the run is asked to stop meanwhile.
  int follow(Process& process);
  // Reports the last sample at about the program's full size, and with the most threads. A very
  // short program leaves none.
  void report(Trial& trial) const;

 private:
  struct Sample {
    std::map<int, double> bytes_by_node;
    std::map<int, double> threads_by_node;
  };

  void add_process(const std::string& id, Sample& sample);
  void keep_if_fullest(const Sample& sample);

  const Machine& machine_;
  Sample fullest_;
  std::set<int> cpus_;
};

}  // namespace numagauge
