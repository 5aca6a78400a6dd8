#include "cli/measurement.hpp"
#include "cli/program_options.hpp"
#include "launch/advise/advice.hpp"
#include "launch/exec/program.hpp"

namespace numagauge::cli {
namespace {

int advise(const Arguments& arguments) {
  const Mapping mapping = mapping_from(arguments);
  const auto advice = std::make_shared<Advice>(
      Advice{arguments.operands, locate_program(arguments.operands, "numagauge exec --placement P"),
             arguments.get("layout")});
  Request request(mapping, {}, Preset::usual(), arguments.options);
  const auto check = [&](const std::string& name) {
    if (name != "as-is") check_placement(name, mapping);
  };
  Axis<std::string> placements = text_option("placement", "", check);
  placements.form = Flag::Form::list;
  advice->placements = request.values(placements, kProgramPlacements);
  std::erase(advice->placements, "as-is");
  advice->threads = thread_counts(request, {});
  advice->bindings = request.values(kBind);
  next_touch_options(arguments);
  for (const std::string& flag : {kArmAfterOption.name, kSerialLimitOption.name}) {
    if (arguments.has(flag))
      advice->next_touch_flags.insert(advice->next_touch_flags.end(),
                                      {"--" + flag, arguments.get(flag)});
  }
  advice->metric = arguments.get("metric");
  advice->higher_is_better = arguments.has("higher-is-better");
  if (advice->higher_is_better && advice->metric.empty())
    throw InputError("--higher-is-better is for the program's own figure; add --metric REGEX");
  advice->prepare = arguments.get("prepare");
  advice->check = arguments.get("check");

  Strings options = deciding_options(arguments);
  options["program"] = shell_command(advice->program);
  std::size_t runs = 1;
  const auto plan = [&](const MemoryBudget& /*room*/, int repetitions) {
    std::vector<Plan> plans{plan_advice(advice, mapping)};
    for (const Case& one : plans.front().cases) runs += one.skip.empty() ? repetitions : 0;
    return plans;
  };
  const auto on_start = [&](const std::string& folder) {
    advice->folder = folder;
    warn(
        fmt::format("{} will run {} times{}, with no input and its output in {}/output; press "
                    "Ctrl-C now if that would do harm",
                    advice->program.front(), runs,
                    arguments.has("counters") ? ", and more for the counters" : "", folder));
  };
  return measure({mapping, options, plan, on_start}, arguments);
}

}  // namespace

Command advise_command() {
  std::vector<Option> options{
      {"placement", "LIST", "the placements to try beside as-is (all)"},
      {"threads", "LIST", "numbers of threads to try; sets OMP_NUM_THREADS"},
      {"bind", "LIST", "spread, close"},
      {"metric", "REGEX",
       "rank by the program's own figure: the first group, in the last line that matches"},
      {"higher-is-better", "", "that figure is a rate or a score, not a time"},
      {"prepare", "COMMAND", "a shell command to run before each run"},
      {"check", "COMMAND",
       "one to run after it, which fails the run if it fails; $NUMAGAUGE_OUTPUT holds the run's "
       "output"},
      kArmAfterOption,
      kSerialLimitOption};
  for (const Option& option : measurement_options()) options.push_back(option);
  return {"advise",
          "Run a program many times, and say which placement suits it",
          "PROGRAM [ARG...]",
          options,
          advise,
          true};
}

}  // namespace numagauge::cli
