#include "cli/folders.hpp"

#include <algorithm>
#include <filesystem>
#include <future>

#include "results/records/folder.hpp"
#include "results/records/kernel_results.hpp"
#include "topology/affinity.hpp"

namespace numagauge::cli {
namespace {

namespace fs = std::filesystem;

// Parsing is nearly all of a fleet's time, so some runs are read ahead. Each takes memory
// meanwhile.
constexpr std::size_t kMostRunsReadAhead = 4;

// A subfolder is a host's if it holds a run, or nothing yet.
std::vector<std::string> run_folders_in(const std::string& parent) {
  if (holds_run(parent)) return {};
  std::vector<std::string> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    if (!entry.is_directory(ignored)) continue;
    if (holds_run(entry.path()) || fs::is_empty(entry.path(), ignored))
      found.push_back(entry.path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace

Folders::Folders(const std::vector<std::string>& operands) {
  if (operands.empty())
    throw InputError("name at least one run folder, as 'numagauge run' printed it");
  for (const std::string& operand : operands) {
    std::error_code ignored;
    if (!fs::exists(operand, ignored)) throw not_a_run_folder(operand);
    // DIR/* also matches a batch's logs and report.
    const bool is_other_file =
        fs::is_regular_file(operand, ignored) && !holds_kernel_results(operand);
    if (is_other_file && operands.size() > 2) continue;
    const std::vector<std::string> inside = run_folders_in(operand);
    if (inside.empty()) {
      paths_.push_back(operand);
    } else {
      paths_.insert(paths_.end(), inside.begin(), inside.end());
      from_parent_ = true;
    }
  }
  if (paths_.empty()) throw not_a_run_folder(operands.front());
}

Summary Folders::load(std::size_t index) const {
  const std::string& path = paths_.at(index);
  std::error_code ignored;
  const bool is_file = fs::is_regular_file(path, ignored);
  return summarise(is_file ? load_kernel_results(path) : load_run(path));
}

std::vector<Summary> Folders::load_repeats() const {
  std::vector<Summary> runs;
  for (std::size_t index = 0; index < size(); ++index) {
    for (const Summary& earlier : runs) {
      std::error_code ignored;
      if (!fs::equivalent(earlier.folder, paths_[index], ignored)) continue;
      throw InputError("{} is named twice, which would hide the drift; name each run once",
                       paths_[index]);
    }
    runs.push_back(load(index));
  }
  return runs;
}

Fleet Folders::load_fleet(const std::function<void(const Summary&)>& each) const {
  const std::size_t ahead = std::min(granted_cpus().size() + 1, kMostRunsReadAhead);
  std::vector<std::future<Summary>> loads;
  Fleet fleet;
  for (std::size_t index = 0; index < size(); ++index) {
    while (loads.size() < std::min(size(), index + ahead))
      loads.push_back(std::async(&Folders::load, this, loads.size()));
    const std::string& path = paths_[index];
    try {
      const Summary run = loads[index].get();
      fleet.add(run);
      if (each) each(run);
    } catch (const InputError& error) {
      if (size() == 1 && !from_parent_) throw;
      const bool is_damaged = holds_run(path) || holds_kernel_results(path);
      fleet.add_absent(path, is_damaged ? error.what() : path + " holds no run");
    }
  }
  return fleet;
}

}  // namespace numagauge::cli
