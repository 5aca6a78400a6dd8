#include "launch/exec/program.hpp"

#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

// Debian's names have an ending, as in mpirun.openmpi.
bool is_launcher(const std::string& name) {
  static const std::set<std::string> kLaunchers{"srun",    "mpirun", "mpiexec", "orterun",
                                                "prterun", "aprun",  "jsrun",   "sbatch"};
  return kLaunchers.contains(name.substr(0, name.find('.')));
}

}  // namespace

std::string locate_program(const std::vector<std::string>& program,
                           const std::string& own_command) {
  const std::string& given = program.front();
  const std::string name = file_name(given);
  if (is_launcher(name)) {
    throw InputError(
        "{0} starts its ranks elsewhere, where a placement would not reach them; put it first: {0} "
        "[ITS OPTIONS] {1} -- PROGRAM [ARG...]",
        name, own_command);
  }
  if (const auto path = find_program(given)) return *path;
  if (given == name && find_program("./" + name))
    throw InputError("cannot run {0}: it is not on PATH; write ./{0}", name);
  throw InputError("cannot run {}: no such executable file; check its path and permissions", given);
}

std::string shell_command(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

}  // namespace numagauge
