// Google Benchmark's loop around the passes of an application. The library chooses how many passes
// to run, and its own clocks give their real time and their CPU time.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace numagauge {

struct PassLoop {
  std::function<void()> pass;
  // Reads what the last pass did, while the clocks are paused. A pause takes microseconds, so it
  // comes after every long pass but only after some short ones.
  std::function<void()> tally = nullptr;
  // In place of `pass`, for a pass that has untimed parts. It returns the seconds that count.
  std::function<double()> self_timed_pass = nullptr;
};

struct PassTimes {
  std::int64_t iterations = 0;  // the passes that the two times are the means of
  double real_seconds = 0;
  double cpu_seconds = 0;       // of all threads
  std::int64_t all_passes = 0;  // also those by which the library chose the iterations
};

// The iterations last about `seconds`. What a pass throws is thrown here.
PassTimes run_pass_loop(const std::string& name, const PassLoop& loop, double seconds);

}  // namespace numagauge
