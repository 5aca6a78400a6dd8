#include <algorithm>
#include <limits>

#include "cli/measurement.hpp"
#include "cli/program_options.hpp"
#include "harness/run/race_rounds.hpp"
#include "launch/advise/advice.hpp"
#include "launch/advise/forecast.hpp"

namespace numagauge::cli {
namespace {

// The values of a list of names, numbers and ranges, without repeats.
template <typename Parse>
auto listed(const Arguments& arguments, const std::string& flag, const Parse& parse) {
  return arguments.parsed(flag, "", [&](const std::string& list) {
    std::vector<decltype(parse(list))> values;
    Words seen;
    for (const std::string& item : arguments.has(flag) ? split(list, ',') : Words{}) {
      for (const std::string& text : expand_range(plain_spelling(item))) {
        if (std::ranges::count(seen, text) == 0) values.push_back(parse(text));
        seen.push_back(text);
      }
    }
    return values;
  });
}

std::vector<ThreadCount> threads_from(Arguments arguments, const Mapping& mapping) {
  if (arguments.has("threads")) {
    Words counts;
    for (const std::string& text : split(arguments.get("threads"), ',')) {
      if (lower_case(text) != "sweep") {
        counts.push_back(text);
        continue;
      }
      for (const int count : sweep_up_to(mapping.layout().cores()))
        counts.push_back(std::to_string(count));
    }
    arguments.options["threads"] = join(counts, ",");
  }
  return listed(arguments, "threads", ThreadCount::parse);
}

Question question_from(const Arguments& arguments, const Mapping& mapping, bool is_as_released) {
  Question question{.command = arguments.operands,
                    .layout = arguments.get("layout"),
                    .common = shared_launch_options(arguments),
                    .is_as_released = is_as_released};
  question.placements = listed(arguments, "placement", [&](const std::string& name) {
    if (name != kAsIs) check_placement(name, mapping);
    return name;
  });
  std::erase(question.placements, kAsIs);  // it always runs
  question.ranks = listed(arguments, "ranks", [](const std::string& text) {
    return static_cast<int>(parse_integer(text, 1, INT32_MAX));
  });
  question.threads = threads_from(arguments, mapping);
  question.bindings =
      listed(arguments, "bind", [](const std::string& name) { return kBindingNames.parse(name); });
  question.pages = listed(arguments, "pages",
                          [](const std::string& name) { return kPageKindNames.parse(name); });
  if (arguments.has("set")) {
    for (const std::string& text : arguments.lists.at("set"))
      question.settings.push_back(Setting::parse(text));
  }
  question.complete(mapping, arguments.has("placement"));
  return question;
}

// The budget covers a resumed run's earlier runs too.
std::function<double()> budget_from(const Arguments& arguments, const std::optional<Run>& earlier) {
  double seconds = std::numeric_limits<double>::infinity();
  if (arguments.has("budget"))
    seconds = measuring_seconds(arguments.parsed("budget", "", parse_duration));
  if (earlier) {
    for (const Repetition& repetition : earlier->repetitions) {
      for (const Measure& measure : repetition.metrics) {
        if (measure.name == metric::kTime.name) seconds -= measure.value;
      }
    }
  }
  return [seconds, running = Stopwatch()] { return seconds - running.seconds(); };
}

TimingOptions timing_from(const Arguments& arguments, const Question& question,
                          const std::optional<Run>& earlier) {
  if (arguments.has("higher-is-better") && arguments.get("metric").empty())
    throw InputError("--higher-is-better is for the program's own figure; add --metric REGEX");
  return {.metric = arguments.get("metric"),
          .higher_is_better = arguments.has("higher-is-better"),
          .prepare = arguments.get("prepare"),
          .check = arguments.get("check"),
          .files = question.common.files,
          .seconds_left = budget_from(arguments, earlier),
          .is_as_released = question.is_as_released};
}

Strings options_to_resume_by(const Arguments& arguments) {
  Strings options = deciding_options(arguments);
  options.erase("budget");
  options["program"] = shell_command(arguments.operands);
  for (const auto& [flag, words] : arguments.lists) options[flag] = shell_command(words);
  return options;
}

// Version 0.1.0 had no recipes.
bool is_released_run(const Run& run) {
  return std::ranges::all_of(run.benchmarks, [](const BenchmarkInfo& benchmark) {
    return std::ranges::all_of(
        benchmark.cases, [](const CaseInfo& info) { return info.facts.recipe.shell.empty(); });
  });
}

// Ties the question, the program and the race to the steps of a measurement.
class Adviser {
 public:
  Adviser(const Arguments& arguments, const Mapping& mapping, const std::optional<Run>& earlier)
      : arguments_(arguments),
        mapping_(mapping),
        is_resumed_(earlier.has_value()),
        question_(question_from(arguments, mapping, earlier && is_released_run(*earlier))),
        timing_(timing_from(arguments, question_, earlier)),
        program_(timing_, mapping.machine(), warn) {}

  Measurement measurement() {
    return {
        .mapping = mapping_,
        .options = options_to_resume_by(arguments_),
        .plan = [this](const MemoryBudget& /*room*/, int repetitions) { return plan(repetitions); },
        .prepare = [this](const std::string& folder) { prepare(folder); },
        .run = [this](const std::vector<Plan>& plans, const Rounds& rounds,
                      RunWriter& writer) { return run(plans.front(), rounds, writer); },
        .dry_run = [this] { return rivals_text(advice_.plan, race_of(advice_.plan, rules_)); }};
  }

 private:
  std::vector<Plan> plan(int repetitions) {
    const bool is_race = !arguments_.has("keep-losers") && !question_.is_as_released;
    rules_ = {repetitions, is_race, is_race && !arguments_.has("repetitions")};
    advice_ = plan_advice(question_, timing_, program_, mapping_);
    advice_.plan.info.looks = race_of(advice_.plan, rules_).looks();
    return {advice_.plan};
  }

  // A resumed run has its recipes already, and warms up only if anything is left to run.
  void prepare(const std::string& folder) {
    program_.set_folder(folder);
    const Race race = race_of(advice_.plan, rules_);
    warn(fmt::format(
        "{} will run {}{}{}, with no input and its output in {}/output; press Ctrl-C now if that "
        "would do harm",
        advice_.warm_up.program.front(), runs_text(race), is_resumed_ ? " in all" : "",
        arguments_.has("counters") ? ", and more for the counters" : "", folder));
    if (const auto doubt = too_few_repetitions(advice_.plan, race)) warn(*doubt);
    if (is_resumed_) return;
    program_.warm_up(advice_.warm_up);
    if (!program_.files().empty()) {
      warn(
          fmt::format("it maps {}, which is placed before each run; a rival that leaves pages to "
                      "the first touch may need one run more",
                      shell_command(program_.files())));
    }
    if (const auto forecast = time_forecast(race, program_.seconds(), timing_.seconds_left()))
      warn(*forecast);
  }

  bool run(const Plan& plan, const Rounds& rounds, RunWriter& writer) {
    const bool is_done =
        run_race(plan, rounds, {rules_, timing_.seconds_left, question_.uses_srun}, writer);
    if (!is_done) {
      warn(
          fmt::format("the budget ended before a verdict; a larger one with --resume --out {} goes "
                      "on from here",
                      shell_word(writer.run().folder)));
    }
    return is_done;
  }

  const Arguments& arguments_;
  const Mapping& mapping_;
  bool is_resumed_;
  Question question_;
  TimingOptions timing_;
  TimedProgram program_;
  RaceRules rules_;
  Advice advice_;
};

int advise(const Arguments& arguments) {
  const Mapping mapping = mapping_from(arguments);
  const bool may_resume = arguments.has("resume") && !arguments.get("out").empty();
  Adviser adviser(arguments, mapping,
                  may_resume ? load_journal(arguments.get("out")) : std::nullopt);
  // The race deals with these two itself, so they come from the warm-up.
  try {
    return measure(adviser.measurement(), arguments);
  } catch (const OutOfTime&) {
    warn("the budget ended during the program's first run; give it a larger one");
    return kStoppedEarly;
  } catch (const CannotGoOn& fault) {
    throw Error("{}", fault.reason);
  }
}

}  // namespace

Command advise_command() {
  std::vector<Option> options{
      {"placement", "LIST",
       "the placements to try beside as-is (those that differ on this machine)"},
      {"ranks", "LIST", "numbers of ranks to try; fills {ranks} after mpirun -np or srun -n"},
      {"threads", "LIST",
       "numbers of threads to try, or cores and cpus for one on each; sets OMP_NUM_THREADS and "
       "fills {threads}"},
      {"bind", "LIST", "spread, close"},
      {"pages", "LIST", "base, huge"},
      {"set", "NAME=V1,V2...", "values to try for {NAME} in the command"},
      kNearOption,
      {"files", "FILE...", "files that the program maps, beside the large ones that are found"},
      {"budget", "TIME", "reach a verdict within this time, with fewer runs if need be"},
      {"keep-losers", "", "run every rival in every round"},
      {"metric", "REGEX",
       "rank by the program's own figure: the first group, in the last line that matches"},
      {"higher-is-better", "", "that figure is a rate or a score, not a time"},
      {"prepare", "COMMAND", "a shell command to run before each run"},
      {"check", "COMMAND",
       "one to run after it, which fails the run if it fails; $NUMAGAUGE_OUTPUT holds the run's "
       "output"},
      kArmAfterOption,
      kSerialLimitOption,
      kDryMachineOption};
  for (Option option : measurement_options()) {
    if (option.name == "repetitions")
      option.help = "runs of each finalist (5 to 9, as the verdict needs)";
    if (option.name == "dry-run")
      option.help = "list the rivals' commands and count the runs; run nothing";
    options.push_back(option);
  }
  return {"advise",
          "Run a program many times, and say how to launch it",
          "PROGRAM [ARG...]",
          options,
          advise,
          true};
}

}  // namespace numagauge::cli
