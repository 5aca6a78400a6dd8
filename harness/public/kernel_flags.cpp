#include "harness/public/kernel_flags.hpp"

#include <algorithm>
#include <set>

namespace numagauge {
namespace {

constexpr std::string_view kRepetitionsFlag = "--benchmark_repetitions";

// Cases that ran one after another would each meet another state of the machine, and the verdict
// would take that for the placements' doing. A flag of the user's comes later, and overrides this.
void let_repetitions_take_turns(std::vector<std::string>& arguments) {
  const bool repeats = std::ranges::any_of(
      arguments, [](const std::string& word) { return word.starts_with(kRepetitionsFlag); });
  if (!repeats) return;
  arguments.insert(arguments.begin() + 1, "--benchmark_enable_random_interleaving=true");
}

}  // namespace

// Verdicts ask for --repetitions, so that is another name for Google Benchmark's flag.
KernelFlags KernelFlags::parse(const std::vector<std::string>& command) {
  const std::set<std::string> own_flags{"--placement", "--pages", "--repetitions"};
  KernelFlags flags;
  for (auto word = command.begin(); word != command.end(); ++word) {
    const std::string name = word->substr(0, word->find('='));
    if (!own_flags.contains(name)) {
      flags.benchmark_arguments.push_back(*word);
      continue;
    }
    const bool value_follows = *word == name;
    if (value_follows) ++word;
    if (word == command.end()) throw InputError("{} needs a value; see --help", name);
    const std::string value = value_follows ? *word : word->substr(name.size() + 1);

    if (name == "--placement") {
      for (const std::string& placement : split(value, ',')) flags.placements.push_back(placement);
    } else if (name == "--pages") {
      flags.pages = kPageKindNames.parse(value);
    } else {
      flags.benchmark_arguments.push_back(fmt::format("{}={}", kRepetitionsFlag, value));
    }
  }
  let_repetitions_take_turns(flags.benchmark_arguments);
  return flags;
}

}  // namespace numagauge
