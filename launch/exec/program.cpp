#include "launch/exec/program.hpp"

#include <sys/mman.h>
#include <unistd.h>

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

void refuse_launcher(const std::string& program, const std::string& own_command) {
  const std::string name = file_name(program);
  if (is_launcher(name)) {
    throw InputError(
        "{0} starts its ranks elsewhere, where a placement would not reach them; put it first: {0} "
        "[ITS OPTIONS] {1} -- PROGRAM [ARG...]",
        name, own_command);
  }
}

std::string locate_program(const Words& program, const std::string& own_command) {
  const std::string& given = program.front();
  const std::string name = file_name(given);
  refuse_launcher(given, own_command);
  if (const auto path = find_program(given)) return *path;
  if (given == name && find_program("./" + name))
    throw InputError("cannot run {0}: it is not on PATH; write ./{0}", name);
  throw InputError("cannot run {}: no such executable file; check its path and permissions", given);
}

std::string shell_command(const Words& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

std::string output_of(const Words& command) {
  const Descriptor output(memfd_create("output", MFD_CLOEXEC));
  if (!output) throw Error("cannot run {}: {}", command.front(), errno_text());
  Process(command, {{STDOUT_FILENO, output.get()}, {STDERR_FILENO, output.get()}}).wait();
  lseek(output.get(), 0, SEEK_SET);
  return output.read_all().value_or("");
}

}  // namespace numagauge
