// Samples where another program's pages and threads are.
#pragma once

#include <map>
#include <set>

#include "base/process.hpp"
#include "harness/run/trial.hpp"

namespace numagauge {

class Watch {
 public:
  explicit Watch(const Machine& machine) : machine_(machine) {}

  // Until the process ends; returns its wait status.
  int follow(Process& process);
  // From the last sample at about its full size, and with the most threads. A very short program
  // leaves none.
  void report(Trial& trial) const;

 private:
  struct Sample {
    std::map<int, double> bytes;    // by node
    std::map<int, double> threads;  // by node
    double size = 0;

    double thread_count() const;
  };
  void look_at(const std::string& process, Sample& sample);

  const Machine& machine_;
  Sample fullest_;
  std::set<int> cpus_;
};

}  // namespace numagauge
