// Runs a user's program again and again, each time from the same state, and reports its figures.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "harness/run/trial.hpp"
#include "launch/advise/figure.hpp"
#include "launch/advise/mapped_files.hpp"
#include "launch/advise/outputs.hpp"
#include "launch/advise/rival.hpp"
#include "launch/advise/timed_run.hpp"
#include "launch/advise/watch.hpp"

namespace numagauge {

struct TimingOptions {
  std::string metric;  // a regular expression; empty for the wall time
  bool higher_is_better = false;
  std::string prepare;  // shell commands for before and after each run; either may be empty
  std::string check;
  std::vector<std::string> files;  // mapped ones that the user has named
  std::function<double()> seconds_left;
  // Version 0.1.0 timed the whole command and left files alone. A run of its is resumed likewise.
  bool is_as_released = false;
};

// All that run the program may throw Stopped, OutOfTime and CannotGoOn.
class TimedProgram {
 public:
  // The machine must outlive it.
  TimedProgram(TimingOptions options, const Machine& machine, const Warn& warn);

  // The run folder, which takes the program's output.
  void set_folder(const std::string& folder) { folder_ = folder; }
  // Fills the page cache for all rivals, and finds what the program maps. Only its first call does
  // anything. Whether the program succeeds, the timed runs will show.
  void warm_up(const Invocation& as_is);
  // What the warm-up has found: nothing, or zero, before it.
  std::vector<std::string> files() const { return files_.paths(); }
  double seconds() const { return seconds_; }
  double private_bytes() const { return private_bytes_; }

  // Each run is prepared first, outside of its repetition. They throw Error if the program or a
  // hook fails or the metric cannot be read, and Invalid if ranks were not bound as the recipe
  // says.
  void prepare(const Invocation& invocation);
  void run(const Invocation& invocation, Trial& trial);

 private:
  RunEnding wait_for(TimedRun& run, Watch* watch) const;
  void run_hook(const Outputs& outputs, const std::string& flag, const std::string& command) const;
  void find_first_touch(const Invocation& invocation);
  PrintedFigure read_figure(const Outputs& outputs) const;

  TimingOptions options_;
  const Machine& machine_;
  std::string folder_;
  MappedFiles files_;
  bool is_warm_ = false;
  double seconds_ = 0;
  double private_bytes_ = 0;
  std::optional<std::string> unit_;  // of the warm-up's figure
  std::string common_fault_;        // one that the warm-up has shown, and that every run would have
  std::optional<Outputs> outputs_;  // of the prepared run
  bool are_files_placed_ = true;
  std::optional<std::uint64_t> first_seed_;
};

}  // namespace numagauge
