// One way to launch the user's command, as the words that are timed and as a recipe.
#pragma once

#include <optional>
#include <string>

#include "launch/exec/recipe.hpp"
#include "results/records/records.hpp"

namespace numagauge {

// The placement that runs the command as the user gave it.
inline const std::string kAsIs = "as-is";

struct RivalSpec {
  Words command;  // with its placeholders
  Strings settings;
  std::optional<int> ranks;
  Launch launch;       // under kAsIs, only its threads count
  std::string layout;  // as the user named it, or empty
  bool always_through_exec = false;
};

// What is run. The timer goes between `launch` and `program`.
struct Invocation {
  std::string name;
  Words launch;
  Words program;
  MemoryPolicy memory;  // for the mapped files
  std::optional<PageKind> pages;
  int hosts = 1;
  bool binds_ranks = false;       // no two may share a CPU
  bool has_closing_line = false;  // auto-next-touch's
};

struct Rival {
  Invocation invocation;
  Recipe recipe;
  std::optional<int> ranks;
  std::optional<int> threads;  // of each rank, unless the program chooses
  std::vector<int> cpus;       // that one rank may use
  std::optional<std::string> obstacle;
};

// Throws InputError for a program that is missing, or a launch that no machine could give.
Rival make_rival(const RivalSpec& spec, const Mapping& mapping);

}  // namespace numagauge
