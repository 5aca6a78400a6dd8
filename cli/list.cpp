#include <algorithm>

#include "cli/command.hpp"
#include "harness/application/application.hpp"

namespace numagauge::cli {
namespace {

std::string describe_flag(const Flag& flag) {
  constexpr std::size_t kHelpColumn = 24;
  const std::string label = fmt::format("    --{} ", flag.name);
  const std::string indent(kHelpColumn, ' ');
  return fmt::format("{:<{}}{}\n", label, kHelpColumn, wrap(flag.help, indent));
}

bool includes_flag(const std::vector<const Flag*>& flags, const Flag* flag) {
  return std::find(flags.begin(), flags.end(), flag) != flags.end();
}

// The flags that all applications share are left out here, and listed once at the end.
std::string describe_benchmark(const Benchmark& benchmark, const std::vector<const Flag*>& shared) {
  const bool is_quick = Preset::usual().includes(benchmark.name);
  std::string text = fmt::format("{}{}\n  {}\n", benchmark.name,
                                 is_quick ? " (in the quick preset)" : "", benchmark.summary);
  std::vector<std::string> aliases;
  for (const auto& [alias, flags] : benchmark.aliases) aliases.push_back(alias);
  if (!aliases.empty()) text += fmt::format("  Its cases by name: {}\n", join(aliases));

  const bool is_application = includes_flag(benchmark.flags, shared.back());
  for (const Flag* flag : benchmark.flags) {
    if (!is_application || !includes_flag(shared, flag)) text += describe_flag(*flag);
  }
  if (is_application) text += "    and the flags of every application\n";
  return text;
}

int list(const Arguments& /*arguments*/) {
  const std::vector<const Flag*> shared = application_flags({});
  std::string text;
  for (const Benchmark& benchmark : benchmarks()) {
    text += describe_benchmark(benchmark, shared) + '\n';
  }
  text += "Every application takes:\n";
  for (const Flag* flag : shared) text += describe_flag(*flag);
  text += fmt::format("\nSchedules: {}\n", join(Schedules::names()));
  text += fmt::format("Layouts: {}\n", join(Layout::built_in_names()));
  print(text);
  return kDone;
}

}  // namespace

Command list_command() { return {"list", "List the benchmarks with their flags", "", {}, list}; }

}  // namespace numagauge::cli
