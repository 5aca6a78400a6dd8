// One run of a command under numagauge-timer (timer/main.cpp). The command does not outlive this
// object, nor this process.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "launch/exec/program.hpp"

namespace numagauge {

// The program, or one of its ranks on this host, as it started.
struct RankStart {
  double seconds = 0;  // on the monotonic clock
  int process = 0;
  std::string host;
  std::vector<int> cpus;
};

struct RunEnding {
  int status = 0;  // a wait status
  bool was_told_to_end = false;
  double whole_seconds = 0;
  std::optional<double> program_seconds;  // since the first rank started; none if none did so here
  double cpu_seconds = 0;                 // of the command's descendants
};

// Throws InputError if the helper is not installed.
std::string timer_path();

class TimedRun {
 public:
  // `launch` are the words that lead up to the program. Throws CannotGoOn if it has no log.
  TimedRun(const Words& launch, const Words& program, const std::map<int, int>& streams);
  TimedRun(const TimedRun&) = delete;
  TimedRun& operator=(const TimedRun&) = delete;
  ~TimedRun();

  std::vector<RankStart> starts() const;
  // Nothing if it still runs after so many seconds.
  std::optional<RunEnding> wait_for(double seconds);

 private:
  std::vector<Words> log_lines(std::string_view kind) const;

  std::string log_;
  double began_ = 0;
  std::optional<Process> keeper_;
};

}  // namespace numagauge
