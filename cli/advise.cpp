#include "cli/measurement.hpp"
#include "cli/program_options.hpp"
#include "launch/advise/advice.hpp"
#include "launch/exec/placements.hpp"
#include "launch/exec/program.hpp"

namespace numagauge::cli {
namespace {

TimedProgram timed_program_from(const Arguments& arguments) {
  TimedProgram program{.words = arguments.operands,
                       .path = locate_program(arguments.operands, "numagauge exec --placement P"),
                       .metric = arguments.get("metric"),
                       .higher_is_better = arguments.has("higher-is-better"),
                       .prepare = arguments.get("prepare"),
                       .check = arguments.get("check")};
  if (program.higher_is_better && program.metric.empty())
    throw InputError("--higher-is-better is for the program's own figure; add --metric REGEX");
  return program;
}

// The flags that are passed on to `exec`. A bad value is refused here, and not in every run.
std::vector<std::string> next_touch_flags(const Arguments& arguments) {
  next_touch_options(arguments);
  std::vector<std::string> words;
  for (const std::string& flag : {kArmAfterOption.name, kSerialLimitOption.name}) {
    if (!arguments.has(flag)) continue;
    words.push_back("--" + flag);
    words.push_back(arguments.get(flag));
  }
  return words;
}

Advice advice_from(const Arguments& arguments, const Mapping& mapping) {
  Advice advice{.program = timed_program_from(arguments), .layout = arguments.get("layout")};
  Request request(mapping, {}, Preset::usual(), arguments.options);
  const auto check = [&](const std::string& name) {
    if (name != kAsIs) check_placement(name, mapping);
  };
  Axis<std::string> placements = text_option("placement", "", check);
  placements.form = Flag::Form::list;
  advice.placements = request.values(placements, program_placements());
  std::erase(advice.placements, kAsIs);  // it always runs
  advice.threads = thread_counts(request, {});
  advice.bindings = request.values(kBind);
  advice.next_touch_flags = next_touch_flags(arguments);
  return advice;
}

int advise(const Arguments& arguments) {
  const Mapping mapping = mapping_from(arguments);
  const auto advice = std::make_shared<Advice>(advice_from(arguments, mapping));
  Strings options = deciding_options(arguments);
  options["program"] = shell_command(advice->program.words);

  std::size_t runs = 1;  // the warm-up
  const auto plan = [&](const MemoryBudget& /*budget*/, int repetitions) {
    std::vector<Plan> plans{plan_advice(advice, mapping)};
    for (const Case& rival : plans.front().cases) {
      if (rival.skip.empty()) runs += repetitions;
    }
    return plans;
  };
  const auto on_start = [&](const std::string& folder) {
    advice->program.folder = folder;
    const char* counters = arguments.has("counters") ? ", and more for the counters" : "";
    warn(
        fmt::format("{} will run {} times{}, with no input and its output in {}/output; press "
                    "Ctrl-C now if that would do harm",
                    advice->program.words.front(), runs, counters, folder));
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
