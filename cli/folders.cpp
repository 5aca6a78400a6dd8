#include "cli/folders.hpp"

#include <algorithm>
#include <filesystem>
#include <future>

#include "results/records/folder.hpp"
#include "topology/affinity.hpp"

namespace numagauge::cli {
namespace {

namespace fs = std::filesystem;

// A subfolder is a host's if it holds a run, or nothing yet.
std::vector<std::string> run_folders_in(const std::string& parent) {
  std::vector<std::string> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    if (entry.is_directory(ignored) &&
        (holds_run(entry.path()) || fs::is_empty(entry.path(), ignored)))
      found.push_back(entry.path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace

Folders::Folders(const Arguments& arguments) {
  if (arguments.operands.empty())
    throw InputError("name at least one run folder, as 'numagauge run' printed it");
  for (const std::string& operand : arguments.operands) {
    std::error_code ignored;
    // DIR/* also matches a batch's logs and report.
    if (fs::is_regular_file(operand, ignored) && arguments.operands.size() > 2) continue;
    if (!fs::exists(operand, ignored)) load_run(operand);
    const std::vector<std::string> inside =
        holds_run(operand) ? std::vector<std::string>{} : run_folders_in(operand);
    paths.insert(paths.end(), inside.begin(), inside.end());
    (inside.empty() ? paths.emplace_back() : parent) = operand;
  }
  if (paths.empty()) load_run(arguments.operands.front());
}

Summary Folders::load(std::size_t index) const { return summarise(load_run(paths.at(index))); }

Fleet Folders::load_fleet() const {
  // Parsing is nearly all of the time, so a few runs are read ahead; each takes memory meanwhile.
  const std::size_t ahead = std::min<std::size_t>(granted_cpus().size() + 1, 4);
  std::vector<std::future<Summary>> loads;
  Fleet fleet;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    while (loads.size() < std::min(paths.size(), index + ahead))
      loads.push_back(std::async(&Folders::load, this, loads.size()));
    try {
      fleet.add(loads[index].get());
    } catch (const InputError& error) {
      if (paths.size() == 1 && parent.empty()) throw;
      fleet.add_absent(paths[index],
                       holds_run(paths[index]) ? error.what() : paths[index] + " holds no run");
    }
  }
  return fleet;
}

}  // namespace numagauge::cli
