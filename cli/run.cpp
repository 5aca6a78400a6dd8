#include <algorithm>

#include "cli/measurement.hpp"
#include "results/records/folder.hpp"

namespace numagauge::cli {
namespace {

std::vector<Option> benchmark_options() {
  std::vector<Option> options;
  std::map<std::string, std::vector<std::string>> owners;
  for (const Benchmark& benchmark : benchmarks()) {
    for (const Flag* flag : benchmark.flags) {
      owners[flag->name].push_back(benchmark.name);
      const auto known = std::find_if(options.begin(), options.end(), [&](const Option& option) {
        return option.name == flag->name;
      });
      if (known == options.end()) {
        const std::string value = flag->form == Flag::Form::list ? "LIST" : "VALUE";
        options.push_back({flag->name, flag->form == Flag::Form::toggle ? "" : value, flag->help,
                           "Options of the benchmarks"});
      } else if (known->help != flag->help) {
        known->help = "see 'numagauge list'";
      }
    }
  }
  for (Option& option : options) {
    if (owners[option.name].size() <= 4)
      option.help = fmt::format("({}) {}", join(owners[option.name]), option.help);
  }
  return options;
}

// `run --resume --out DIR` alone stands for the options that the run began with.
Arguments with_recorded_options(Arguments arguments) {
  if (!arguments.has("resume") || !arguments.operands.empty() ||
      !deciding_options(arguments).empty())
    return arguments;
  const auto earlier =
      arguments.get("out").empty() ? std::nullopt : load_journal(arguments.get("out"));
  if (!earlier) return arguments;
  Strings recorded = earlier->context.options;
  if (recorded.contains("program"))
    throw InputError("{} was written by 'numagauge advise'; add --resume to that command",
                     arguments.get("out"));
  if (!recorded["benchmarks"].empty()) arguments.operands = split(recorded["benchmarks"], ' ');
  recorded.erase("benchmarks");
  arguments.options.insert(recorded.begin(), recorded.end());
  return arguments;
}

int run(const Arguments& typed) {
  const Arguments arguments = with_recorded_options(typed);
  if (arguments.has("machine") && !arguments.has("dry-run"))
    throw InputError("--machine describes a machine that nothing can run on; add --dry-run");
  check_not_input(arguments.get("output"), arguments.get("input"));
  const Preset preset = arguments.parsed(
      "preset", Preset::usual().name, [](const std::string& name) { return Preset::named(name); });
  const std::string layout = arguments.get("layout", preset.layout);
  const Mapping mapping = mapping_from(arguments, layout);

  std::vector<std::string> names;
  for (const std::string& operand : arguments.operands) {
    for (const std::string& name : split(operand, ',')) names.push_back(name);
  }
  std::sort(names.begin(), names.end());
  Strings flags;
  for (const Option& option : benchmark_options()) {
    if (arguments.has(option.name)) flags[option.name] = arguments.get(option.name);
  }
  Strings options = deciding_options(arguments);
  options.insert({{"preset", preset.name}, {"layout", layout}, {"benchmarks", join(names, " ")}});
  const auto plan = [&](const MemoryBudget& room, int /*repetitions*/) {
    return plan_run(names, mapping, room, preset, flags);
  };
  return measure({mapping, options, plan}, arguments);
}

}  // namespace

Command run_command() {
  std::vector<Option> options{
      {"preset", "PRESET",
       "quick (the default): a few cases; machine: whether this machine is healthy; full: "
       "everything; paper: the papers' experiments"},
      {kMemoryChannelsFlag, "MEMORY", kMemoryChannelsHelp}};
  for (const auto& more : {measurement_options(), {kMachineOption}, benchmark_options()})
    options.insert(options.end(), more.begin(), more.end());
  return {"run", "Run benchmarks, and compare placements", "NAME...", options, run};
}

}  // namespace numagauge::cli
