#include "launch/profile/profile_folder.hpp"

#include <unistd.h>

#include <cctype>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "results/records/folder.hpp"

namespace numagauge::profiling {
namespace {

// The ranks cannot agree on a time, but their launcher gives all of them the same job.
std::string job_name() {
  std::vector<std::string> parts;
  for (const char* variable : {"SLURM_JOB_ID", "SLURM_STEP_ID", "PMIX_NAMESPACE", "PMI_KVSNAME",
                               "OMPI_MCA_ess_base_jobid", "PALS_APID", "FLUX_JOB_ID"}) {
    std::string value = environment(variable).value_or("");
    std::erase_if(value, [](unsigned char letter) { return std::isalnum(letter) == 0; });
    if (!value.empty() && (parts.empty() || parts.back() != value)) parts.push_back(value);
  }
  return parts.empty() ? std::to_string(getppid()) : join(parts, "-");
}

}  // namespace

std::optional<int> world_rank() {
  std::vector<const char*> variables{"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID",
                                     "FLUX_TASK_RANK"};
  // Slurm also gives a rank to a batch script, and to a lone shell.
  if (to_integer(environment("SLURM_STEP_NUM_TASKS").value_or("")) > 1)
    variables.push_back("SLURM_PROCID");
  for (const char* variable : variables) {
    if (const auto rank = to_integer(environment(variable).value_or("")))
      return static_cast<int>(*rank);
  }
  return std::nullopt;
}

std::string create_profile_folder(const std::string& wanted) {
  const std::optional<int> rank = world_rank();
  if (wanted.empty() && !rank) return RunWriter::fresh_folder("profile");
  std::filesystem::path folder = wanted.empty() ? "runs/profile-" + job_name() : wanted;
  if (rank) folder /= fmt::format("rank-{}", *rank);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw InputError("cannot create the folder {}: {}; choose another --out", folder.string(),
                     error.message());
  // A run's page would be replaced too.
  for (const char* name : {kProfileFile, "results.json"}) {
    if (std::filesystem::exists(folder / name, error))
      throw InputError("{} already holds {}; choose another --out", folder.string(), name);
  }
  check_writable(folder / kProfileFile);
  return folder;
}

}  // namespace numagauge::profiling
