// Whether other processes are using the machine. Without counters nobody can see their memory
// traffic, so their CPU time, on any CPU, stands for it.
#pragma once

#include <string_view>

#include "base/clock.hpp"

namespace numagauge {

// Sums over all CPUs, in seconds, at one moment.
struct MachineTimes {
  // From the text of /proc/stat. Anything else gives zeros, which never show other work.
  static MachineTimes parse(std::string_view stat);

  int cpus = 0;
  double busy = 0;
  double not_busy = 0;  // idle, waiting for a disk, or taken by a hypervisor
  double own = 0;       // of this process and the children that it has waited for
  double wall = 0;
};

// How many CPUs other processes kept busy between the two moments.
double foreign_cpus(const MachineTimes& before, const MachineTimes& after);

// The kernel counts in hundredths of a second, which is longer than many a sample. So this judges
// stretches of time, and a sample takes the verdict of the last stretch that has ended.
class OtherWorkWatch {
 public:
  OtherWorkWatch() : stretch_start_(read()) {}

  bool is_busy();
  // Waits until the present stretch can be judged, so that the verdict is not an old one.
  void wait_for_verdict();

 private:
  MachineTimes read() const;

  Stopwatch clock_;
  MachineTimes stretch_start_;
  bool has_verdict_ = false;
  bool busy_ = false;
};

}  // namespace numagauge
