// What the user asks of `advise`: a command, and the values to try on each axis.
#pragma once

#include <string>
#include <vector>

#include "launch/advise/command_template.hpp"
#include "launch/exec/launch.hpp"

namespace numagauge {

// An empty list leaves its axis out.
struct Question {
  Words command;
  std::string layout;                   // empty for the default
  Launch common;                        // what all placed rivals share
  std::vector<std::string> placements;  // beside as-is
  std::vector<int> ranks;
  std::vector<ThreadCount> threads;
  std::vector<ThreadCount> as_is_threads;
  std::vector<Binding> bindings;
  std::vector<PageKind> pages;
  std::vector<Setting> settings;
  bool is_as_released = false;  // it resumes a run of version 0.1.0, and keeps to its rivals

  // These are set by `complete`.
  bool uses_srun = false;
  std::vector<std::string> notes;

  // Checks that the command can work, and gives the axes that the user has left open their usual
  // values. Throws InputError, with a command that would work.
  void complete(const Mapping& mapping, bool has_own_placements);
};

}  // namespace numagauge
