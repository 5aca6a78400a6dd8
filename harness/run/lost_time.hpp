// Whether a Team's threads had their CPUs.
#pragma once

#include <vector>

#include "base/clock.hpp"
#include "placement/work/team.hpp"

namespace numagauge {

// The CPU time of the calling thread so far.
double thread_cpu_seconds();

// What the kernel has counted for one thread so far.
struct ThreadTimes {
  double wall_seconds = 0;
  double cpu_seconds = 0;
  double queued_seconds =
      0;  // ready to run while another had the CPU; 0 if the kernel does not say
  long sleeps = 0;
};

ThreadTimes own_thread_times(const Stopwatch& clock);

// The time for which a thread wanted its CPU and did not have it.
double lost_seconds(const ThreadTimes& before, const ThreadTimes& after);
// Whether any thread has lost enough time to change a figure.
bool any_lost_time(const std::vector<ThreadTimes>& before, const std::vector<ThreadTimes>& after);

// It means nothing for threads that share their CPUs with each other. The team must outlive it.
class LostTimeWatch {
 public:
  explicit LostTimeWatch(Team& team) : team_(team), start_(read()) {}

  // Whether any thread has lost enough time since construction to change a figure.
  bool any_lost() const;

 private:
  std::vector<ThreadTimes> read() const;

  Team& team_;
  Stopwatch clock_;
  std::vector<ThreadTimes> start_;
};

}  // namespace numagauge
