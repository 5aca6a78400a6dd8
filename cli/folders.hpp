// The folders that `compare` and `report` are given.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "results/compare/fleet.hpp"

namespace numagauge::cli {

struct Folders {
  // A folder of run folders, as scripts/slurm/submit makes, stands for all of them.
  explicit Folders(const Arguments& arguments);

  // Three or more, or any that came as a folder of folders.
  bool is_fleet() const { return paths.size() > 2 || (!parent.empty() && paths.size() > 1); }
  Summary load(std::size_t index) const;
  // Among many, a folder without a readable run is a host that gave no result.
  Fleet load_fleet() const;

  std::vector<std::string> paths;
  std::string parent;
};

}  // namespace numagauge::cli
