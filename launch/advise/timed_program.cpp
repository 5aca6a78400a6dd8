#include "launch/advise/timed_program.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/stop.hpp"
#include "harness/run/race_rounds.hpp"

namespace numagauge {
namespace {

// This bounds how late a stop or the end of the budget is noticed.
constexpr double kSliceSeconds = 0.1;
// Sampling takes a little from the program. So only some rounds are watched, too few to move a
// median.
constexpr std::uint64_t kRoundsPerWatch = 5;
// Few programs get all of their memory in huge pages. One with less than this share, and with
// enough memory for it, has hardly any.
constexpr double kLeastHugeShare = 0.1;
constexpr double kLeastBytesForHugePages = 32.0 * kMiB;

constexpr const char* kRanElsewhere =
    "no rank ran on this host, so its topology is not theirs; start advise in the job script, on "
    "the first node of the allocation";

void check_success(const RunEnding& ending, const Outputs& outputs) {
  if (ending.status != 0)
    throw Error("the program ended with {}; see {}", describe_status(ending.status),
                outputs.path("err"));
  // A program may save its state on SIGTERM, and end with success long before its work is done.
  if (ending.was_told_to_end) throw Error("a signal ended the run; --resume measures it again");
  if (!ending.program_seconds) throw Error("{}", kRanElsewhere);
}

void check_ranks_apart(const std::vector<RankStart>& ranks) {
  std::set<std::pair<std::string, int>> taken;
  for (const RankStart& rank : ranks) {
    for (const int cpu : rank.cpus) {
      if (taken.emplace(rank.host, cpu).second) continue;
      throw Invalid(
          "the launcher gave CPU {} to several ranks; remove what overrules its binding options, "
          "such as a variable or a site's setting",
          cpu);
    }
  }
}

void report_steady_part(const Watch& watch, const RunEnding& ending, const Invocation& invocation,
                        Trial& trial) {
  const auto steady = steady_part(watch.samples(), ending.cpu_seconds / ending.whole_seconds);
  if (!steady) return;
  const auto report_by_node = [&](const MetricFamily& family,
                                  const std::map<int, double>& amounts) {
    for (const int node : trial.machine().node_ids())
      trial.report(family, node, amounts.contains(node) ? amounts.at(node) : 0);
  };
  report_by_node(metric::kThreadsNode, steady->busy_by_node);
  trial.report(metric::kCpusUsed, static_cast<double>(watch.cpus_used()));
  if (!steady->memory) return;
  report_by_node(metric::kMemoryNode, steady->memory->bytes_by_node);
  if (!invocation.pages) return;
  trial.report(metric::kHugeFraction, steady->huge_share);
  const bool lacks_huge_pages = steady->huge_share < kLeastHugeShare &&
                                steady->memory->private_bytes >= kLeastBytesForHugePages;
  if (invocation.pages == PageKind::huge && lacks_huge_pages) trial.warn(Warning::small_pages);
}

// The preloaded library's closing line calls the two amounts by the metrics' names.
void report_next_touch(const Outputs& outputs, Trial& trial) {
  for (const Metric& amount : {metric::kArmed, metric::kMoved}) {
    const std::string pattern =
        fmt::format("^numagauge: auto-next-touch.*? {} ([0-9.]+) MiB", amount.name);
    const auto mebibytes = find_figure(outputs.path("err"), pattern);
    if (mebibytes) trial.report(amount, mebibytes->value * kMiB);
  }
}

}  // namespace

TimedProgram::TimedProgram(TimingOptions options, const Machine& machine, const Warn& warn)
    : options_(std::move(options)), machine_(machine), files_(machine, warn) {
  check_figure_pattern(options_.metric);
  timer_path();
}

RunEnding TimedProgram::wait_for(TimedRun& run, Watch* watch) const {
  while (true) {
    const double until_sample = watch == nullptr ? kSliceSeconds : watch->seconds_until_due();
    const auto ending = run.wait_for(std::clamp(until_sample, 0.0, kSliceSeconds));
    // A batch system signals the program too, so how that ended says nothing of its launch.
    check_stop();
    if (ending) return *ending;
    if (options_.seconds_left() <= 0) throw OutOfTime{};
    if (watch == nullptr || !watch->is_due()) continue;
    std::vector<int> ranks;
    for (const RankStart& rank : run.starts()) ranks.push_back(rank.process);
    watch->sample(ranks);
  }
}

void TimedProgram::run_hook(const Outputs& outputs, const std::string& flag,
                            const std::string& command) const {
  if (command.empty()) return;
  const Descriptor log = outputs.create(flag);
  TimedRun hook({"env", "NUMAGAUGE_OUTPUT=" + outputs.path("out")}, {"/bin/sh", "-c", command},
                {{STDOUT_FILENO, log.get()}, {STDERR_FILENO, log.get()}});
  const int status = wait_for(hook, nullptr).status;
  if (status == 0) return;
  outputs.check_room();
  throw Error("--{} ended with {}; see {}", flag, describe_status(status), outputs.path(flag));
}

PrintedFigure TimedProgram::read_figure(const Outputs& outputs) const {
  auto figure = find_figure(outputs.path("out"), options_.metric);
  if (!figure) figure = find_figure(outputs.path("err"), options_.metric);
  if (!figure)
    throw Error("--metric matches no number in {}; adjust the expression", outputs.path("out"));
  if (unit_ && differ_in_scale(figure->unit, *unit_)) {
    throw Error(
        "--metric found a figure in '{}' in {}, but in '{}' in the warm-up; have the program "
        "keep to one unit",
        figure->unit, outputs.path("out"), *unit_);
  }
  return *figure;
}

void TimedProgram::warm_up(const Invocation& as_is) {
  if (is_warm_) return;
  is_warm_ = true;
  const Outputs outputs(folder_, "warm-up");
  try {
    const Stopwatch running;
    run_hook(outputs, "prepare", options_.prepare);
    const auto began = std::chrono::system_clock::now();
    Watch watch(machine_, Watch::Purpose::discovery);
    TimedRun run(as_is.launch, as_is.program, outputs.streams());
    const RunEnding ending = wait_for(run, &watch);
    outputs.check_room();
    seconds_ = running.seconds();
    private_bytes_ = watch.private_bytes();
    if (!options_.is_as_released)
      files_.adopt(options_.files, watch.bytes_by_file(), began, folder_);
    if (ending.status != 0 || ending.was_told_to_end) return;
    if (!ending.program_seconds) throw Error("{}", kRanElsewhere);
    if (!options_.metric.empty()) unit_ = read_figure(outputs).unit;
  } catch (const Error& error) {
    common_fault_ = error.what();
  }
}

void TimedProgram::find_first_touch(const Invocation& invocation) {
  const Outputs outputs(folder_, "warm-up " + invocation.name);
  run_hook(outputs, "prepare", options_.prepare);
  files_.drop_all(invocation.name);
  TimedRun run(invocation.launch, invocation.program, outputs.streams());
  const RunEnding ending = wait_for(run, nullptr);
  outputs.check_room();
  check_success(ending, outputs);
  files_.remember_first_touch(invocation.name);
}

void TimedProgram::prepare(const Invocation& invocation) {
  if (!common_fault_.empty()) throw Error("{}", common_fault_);
  if (files_.needs_first_touch(invocation.name, invocation.memory)) find_first_touch(invocation);
  outputs_.emplace(folder_, invocation.name);
  run_hook(*outputs_, "prepare", options_.prepare);
  are_files_placed_ = files_.arrange(invocation.name, invocation.memory);
  // The page cache of other hosts is out of reach.
  const bool places_files =
      invocation.memory.mode != MemoryMode::kernel_default && !files().empty();
  if (places_files && invocation.hosts > 1) are_files_placed_ = false;
}

void TimedProgram::run(const Invocation& invocation, Trial& trial) {
  const Outputs& outputs = outputs_.value();
  Watch watch(machine_, invocation.pages ? Watch::Purpose::evidence_with_page_sizes
                                         : Watch::Purpose::evidence);
  // The seed counts up with the rounds.
  if (!first_seed_) first_seed_ = trial.seed();
  const bool is_watched = (trial.seed() - *first_seed_) % kRoundsPerWatch == 0;
  RunEnding ending;
  std::vector<RankStart> ranks;
  trial.timed(machine_.cpu_ids(), [&] {
    TimedRun run(invocation.launch, invocation.program, outputs.streams());
    ending = wait_for(run, is_watched ? &watch : nullptr);
    ranks = run.starts();
    return 1;
  });
  outputs.check_room();
  check_success(ending, outputs);
  if (invocation.binds_ranks) check_ranks_apart(ranks);
  run_hook(outputs, "check", options_.check);

  trial.report(metric::kTime,
               options_.is_as_released ? ending.whole_seconds : ending.program_seconds.value_or(0));
  if (!options_.metric.empty()) {
    trial.report(options_.higher_is_better ? metric::kProgramScore : metric::kProgramCost,
                 read_figure(outputs).value);
  }
  if (!are_files_placed_) trial.warn(Warning::files_not_placed);
  report_steady_part(watch, ending, invocation, trial);
  if (invocation.has_closing_line && ranks.size() == 1) report_next_touch(outputs, trial);
}

}  // namespace numagauge
