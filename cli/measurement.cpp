#include "cli/measurement.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/stop.hpp"
#include "cli/dry_run.hpp"
#include "cli/page.hpp"
#include "harness/counters/counters.hpp"
#include "harness/host/environment.hpp"
#include "harness/host/simd.hpp"
#include "harness/run/rounds.hpp"
#include "results/analysis/csv.hpp"
#include "results/records/resume.hpp"
#include "results/report/terminal.hpp"
#include "topology/describe.hpp"

namespace numagauge::cli {
namespace {

constexpr int kUsualRepetitions = 9;
// Measuring ends this much before a time limit.
constexpr double kWritingShare = 0.1;
constexpr double kMostWritingSeconds = 10;

Strings room_record(const MemoryBudget& room) {
  Strings record{{"whole", std::to_string(room.whole)}, {"limited_by", room.limited_by}};
  for (const auto& [node, bytes] : room.nodes) record[std::to_string(node)] = std::to_string(bytes);
  return record;
}

// A resumed run plans with the memory that was free at its start, so that default sizes stay put.
MemoryBudget recorded_room(const Strings& record, MemoryBudget room) {
  room.whole = to_integer(lookup(record, "whole").value_or("")).value_or(room.whole);
  for (auto& [node, bytes] : room.nodes)
    bytes = to_integer(lookup(record, std::to_string(node)).value_or("")).value_or(bytes);
  return room;
}

void refuse_resume(const std::string& folder, const std::optional<std::string>& difference) {
  if (difference)
    throw InputError("cannot resume {}: {}; run as before, or choose a new --out", folder,
                     *difference);
}

// A preset may have gained benchmarks since a resumed run began, and the run keeps to its own.
std::vector<Plan> plan_and_record(const Measurement& measurement, const MemoryBudget& room,
                                  const std::optional<Run>& earlier, Run& run) {
  std::vector<Plan> plans = measurement.plan(room, run.context.repetitions);
  std::erase_if(plans, [&](const Plan& plan) {
    return earlier &&
           std::ranges::count(earlier->benchmarks, plan.info.name, &BenchmarkInfo::name) == 0;
  });
  run.benchmarks.clear();
  for (Plan& plan : plans) {
    plan.settle_warnings();
    run.benchmarks.push_back(record_of(plan));
  }
  return plans;
}

// False if it stopped early, which it has then said.
bool run_until_stopped(const Measurement& measurement, const std::vector<Plan>& plans,
                       const Rounds& rounds, RunWriter& writer) {
  try {
    if (measurement.run) return measurement.run(plans, rounds, writer);
    run_rounds(plans, rounds, writer);
    return true;
  } catch (const Stopped&) {
    warn(fmt::format(
        "stopped ({}); what was measured is kept, and --resume --out {} goes on from here",
        stop_signal() == SIGALRM ? "time limit" : strsignal(stop_signal()),
        shell_word(writer.run().folder)));
    return false;
  } catch (const Error&) {
    // The journal could not be written. Its message matters, whether the rest can be or not.
    try {
      writer.finish(false, summary_csv(summarise(writer.run())));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first error is thrown on
    }
    throw;
  }
}

}  // namespace

std::vector<Option> measurement_options() {
  return {
      kLayoutOption,
      {"repetitions", "N", "samples of each case (9)"},
      {"random-seed", "N", "decides the order of the rivals in each round (1)"},
      {"counters", "", "add hardware counters, from extra repetitions"},
      {"counter-group", "NAME",
       "also count this likwid group, or several with commas; implies --counters"},
      {"label", "TEXT", "a name for this run, in comparisons and reports"},
      {"out", "DIR", "the run folder (a new one under runs/)"},
      {"resume", "", "go on with the run in --out, or start it if there is none"},
      {"time-limit", "TIME", "stop in time, as in 90s, 30m or 1:30:00; --resume goes on"},
      {"no-report", "", "do not draw report.html; 'numagauge report' can do it later"},
      {"dry-run", "", "list the cases with their estimated time and memory, and write nothing"}};
}

Strings deciding_options(const Arguments& arguments) {
  Strings options = arguments.options;
  for (const char* name :
       {"out", "resume", "time-limit", "dry-run", "label", "no-report", "machine"})
    options.erase(name);
  return options;
}

double measuring_seconds(double limit) {
  return limit - std::min(kWritingShare * limit, kMostWritingSeconds);
}

int measure(const Measurement& measurement, const Arguments& arguments) {
  const Mapping& mapping = measurement.mapping;
  Rounds rounds{static_cast<int>(arguments.integer("repetitions", kUsualRepetitions, 1, 1000)),
                static_cast<std::uint64_t>(arguments.integer("random-seed", 1, 0, INT64_MAX))};
  const double limit =
      arguments.has("time-limit") ? arguments.parsed("time-limit", "", parse_duration) : 0;
  const bool resume = arguments.has("resume");
  std::string folder = arguments.get("out");
  if (folder.empty() && (resume || arguments.has("out")))
    throw InputError("{} needs a folder: --out DIR", resume ? "--resume" : "--out");
  const Stopwatch running;
  if (!arguments.has("dry-run")) stop_on_signals();

  Run run;
  run.context = current_context(mapping);
  run.context.build["instruction_set"] = choose_instruction_set();
  if (arguments.has(kMemoryChannelsFlag)) {
    // The user's word replaces the system's channels and speed, and the list of slots stays.
    MemoryRecord stated = arguments.parsed(kMemoryChannelsFlag, "", parse_memory_channels);
    stated.slots = run.context.memory.slots;
    run.context.memory = std::move(stated);
  }
  run.context.label = arguments.get("label");
  run.context.command = arguments.command_line;
  run.context.options = measurement.options;
  run.context.repetitions = rounds.repetitions;
  run.context.options["repetitions"] = std::to_string(rounds.repetitions);
  run.context.options["random-seed"] = std::to_string(rounds.seed);
  const std::optional<Run> earlier = resume ? load_journal(folder) : std::nullopt;
  if (earlier) refuse_resume(folder, context_difference(earlier->context, run.context));
  const MemoryBudget room =
      earlier ? recorded_room(earlier->context.room, MemoryBudget::of(mapping.machine()))
              : MemoryBudget::of(mapping.machine());
  run.context.room = room_record(room);
  std::vector<Plan> plans = plan_and_record(measurement, room, earlier, run);
  if (earlier) refuse_resume(folder, plan_difference(earlier->benchmarks, run.benchmarks));

  const std::string heading =
      fmt::format("{}\n{}\n\n", describe_machine(mapping.machine()), describe_layout(mapping));
  if (arguments.has("dry-run")) {
    print(heading +
          (measurement.dry_run ? measurement.dry_run() : dry_run_text(plans, rounds.repetitions)));
    return kDone;
  }

  check_stop();
  if (limit > 0) stop_after(measuring_seconds(limit) - running.seconds());
  std::optional<Counters> counters;
  if (arguments.has("counters") || arguments.has("counter-group")) {
    counters.emplace(mapping, arguments.get("counter-group"), warn);
    rounds.counters = &*counters;
  }
  if (folder.empty()) folder = RunWriter::fresh_folder(run.context.host_name);
  RunWriter writer(folder, resume);
  if (counters) run.context.counters = counters->record();
  if (measurement.prepare) {
    measurement.prepare(folder);
    plans = plan_and_record(measurement, room, earlier, run);
  }
  writer.begin(std::move(run), mapping.machine().xml);
  print(heading);
  // The verdict on the machine comes first and needs every probe, so the tables wait for it.
  const bool has_probes = std::ranges::any_of(writer.run().benchmarks, is_probe);
  std::string tables;
  rounds.on_done = [&](const BenchmarkInfo& benchmark) {
    tables += benchmark_text(summarise(benchmark, writer.run().repetitions), writer.run().context);
    if (!has_probes) print(std::exchange(tables, ""));
  };
  const bool complete = run_until_stopped(measurement, plans, rounds, writer);
  if (counters) writer.record_counters(counters->record());
  writer.finish(complete, summary_csv(summarise(writer.run())));
  if (!complete) {
    print(tables);
    return kStoppedEarly;
  }

  const Summary summary = summarise(writer.run());
  if (const std::optional<Health> health = judge_machine(summary)) {
    print(health_text(*health) + tables);
    // Long tables push the verdict off the screen, so its first line comes again.
    constexpr int kScreenLines = 24;
    if (std::ranges::count(tables, '\n') > kScreenLines)
      print(wrap("Machine: " + health->headline, "  ") + '\n');
  }
  print(verdict_text(judge(summary)));
  const std::string page = arguments.has("no-report") ? "" : draw_run_page(summary);
  print(page.empty() ? fmt::format("Results: {}\n", folder) : fmt::format("Report: {}\n", page));
  return summary.any(Status::invalid) || summary.any(Status::failed) ? kFaulty : kDone;
}

}  // namespace numagauge::cli
