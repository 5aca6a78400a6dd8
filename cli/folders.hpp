// The folders that `compare` and `report` are given.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "results/compare/fleet.hpp"

namespace numagauge::cli {

// All of its functions throw InputError for a folder that they cannot use.
class Folders {
 public:
  // A folder of run folders, as scripts/slurm/submit makes, stands for all of them. The JSON file
  // of a user's own kernel stands for a run.
  explicit Folders(const std::vector<std::string>& operands);

  std::size_t size() const { return paths_.size(); }
  // Three or more, or two that came as a folder of folders.
  bool is_fleet() const { return size() > 2 || (from_parent_ && size() > 1); }
  Summary load(std::size_t index) const;
  // As repeats of one measurement, so none may be named twice.
  std::vector<Summary> load_repeats() const;
  // Among many, a folder without a readable run is a host that gave no result. `each` sees
  // every run that is read, in order.
  Fleet load_fleet(const std::function<void(const Summary&)>& each = {}) const;

 private:
  std::vector<std::string> paths_;
  bool from_parent_ = false;
};

}  // namespace numagauge::cli
