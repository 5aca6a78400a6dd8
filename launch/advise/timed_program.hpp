// One timed run of a user's program.
#pragma once

#include <string>
#include <vector>

#include "harness/run/trial.hpp"

namespace numagauge {

struct TimedProgram {
  std::vector<std::string> words;
  std::string path;
  std::string metric;  // a regular expression; empty for the wall time
  bool higher_is_better = false;
  std::string prepare;  // shell commands for before and after each run; either may be empty
  std::string check;
  std::string folder;  // the run folder, which takes the program's output

  // Fills the page cache for all rivals. Whether the program succeeds, the timed runs will show.
  void warm_up() const;
  // Runs `command`, which starts the program, and reports its figures. `name` is for the output's
  // files. Throws Error if the program or a hook fails, or if the metric matches nothing.
  void run(const std::vector<std::string>& command, const std::string& name, const Machine& machine,
           Trial& trial) const;
};

}  // namespace numagauge
