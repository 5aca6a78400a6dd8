#include <algorithm>

#include "cli/command.hpp"
#include "harness/application/application.hpp"

namespace numagauge::cli {
namespace {

std::string describe_flag(const Flag& flag) {
  return fmt::format("    --{:<17} {}\n", flag.name, wrap(flag.help, std::string(24, ' ')));
}

int list(const Arguments& /*arguments*/) {
  const std::vector<const Flag*> shared = application_flags({});
  std::string text;
  for (const Benchmark& benchmark : benchmarks()) {
    const bool application =
        std::count(benchmark.flags.begin(), benchmark.flags.end(), shared.back()) > 0;
    text += fmt::format("{}{}\n  {}\n", benchmark.name,
                        Preset::usual().includes(benchmark.name) ? " (in the quick preset)" : "",
                        benchmark.summary);
    std::vector<std::string> aliases;
    for (const auto& [alias, flags] : benchmark.aliases) aliases.push_back(alias);
    if (!aliases.empty()) text += fmt::format("  Its cases by name: {}\n", join(aliases));
    for (const Flag* flag : benchmark.flags) {
      if (!application || std::count(shared.begin(), shared.end(), flag) == 0)
        text += describe_flag(*flag);
    }
    text += application ? "    and the flags of every application\n\n" : "\n";
  }
  text += "Every application takes:\n";
  for (const Flag* flag : shared) text += describe_flag(*flag);
  print(fmt::format("{}\nSchedules: {}\nLayouts: {}\n", text, join(Schedules::names()),
                    join(Layout::built_in_names())));
  return kDone;
}

}  // namespace

Command list_command() { return {"list", "List the benchmarks with their flags", "", {}, list}; }

}  // namespace numagauge::cli
