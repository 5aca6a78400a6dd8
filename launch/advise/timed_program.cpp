#include "launch/advise/timed_program.hpp"

#include "base/process.hpp"
#include "harness/run/trial.hpp"
#include "launch/advise/figure.hpp"
#include "launch/advise/outputs.hpp"
#include "launch/advise/watch.hpp"

namespace numagauge {
namespace {

void report_own_figure(const TimedProgram& program, const Outputs& outputs, Trial& trial) {
  auto figure = find_figure(outputs.path("out"), program.metric);
  if (!figure) figure = find_figure(outputs.path("err"), program.metric);
  if (!figure)
    throw Error("--metric matches no number in {}; adjust the expression", outputs.path("out"));
  trial.report(program.higher_is_better ? metric::kProgramScore : metric::kProgramCost, *figure);
}

// The preloaded library's closing line calls the two amounts by the metrics' names.
void report_next_touch(const Outputs& outputs, Trial& trial) {
  for (const Metric& amount : {metric::kArmed, metric::kMoved}) {
    const std::string pattern =
        fmt::format("^numagauge: auto-next-touch.*? {} ([0-9.]+) MiB", amount.name);
    const auto mebibytes = find_figure(outputs.path("err"), pattern);
    if (mebibytes) trial.report(amount, *mebibytes * kMiB);
  }
}

}  // namespace

void TimedProgram::warm_up() const {
  const Outputs outputs(folder, "warm-up");
  outputs.run_hook("prepare", prepare);
  Process(words, outputs.streams()).wait();
}

void TimedProgram::run(const std::vector<std::string>& command, const std::string& name,
                       const Machine& machine, Trial& trial) const {
  const Outputs outputs(folder, name);
  outputs.run_hook("prepare", prepare);
  Watch watch(machine);
  int status = 0;
  trial.timed(machine.cpu_ids(), [&] {
    const Stopwatch wall;
    Process process(command, outputs.streams());
    status = watch.follow(process);
    trial.report(metric::kTime, wall.seconds());
    return 1;
  });
  if (status != 0)
    throw Error("the program ended with {}; see {}", describe_status(status), outputs.path("err"));
  outputs.run_hook("check", check);
  if (!metric.empty()) report_own_figure(*this, outputs, trial);
  watch.report(trial);
  report_next_touch(outputs, trial);
}

}  // namespace numagauge
