#include "harness/run/repetition.hpp"

#include <algorithm>
#include <cmath>

#include "harness/run/child_process.hpp"
#include "harness/run/kernel_counts.hpp"
#include "results/records/codec.hpp"

namespace numagauge {
namespace {

// Other tools compare times, so results.json gives that of a load, or of a gigabyte.
double as_seconds(const Measure& measure) {
  if (measure.better == Better::higher) return 1 / measure.value;
  return measure.unit == metric::kLatency.unit ? measure.value * 1e-9 : measure.value;
}

std::vector<int> nodes_to_watch(const Case& planned) {
  std::vector<int> nodes;
  for (const auto& [node, bytes] : planned.demand) {
    if (node != kNowhere) nodes.push_back(node);
  }
  return nodes;
}

// The benchmark's main metric, or for a case that has another, the first that has a direction.
const Measure& main_figure(const Trial& trial, const BenchmarkInfo& benchmark) {
  const std::vector<Measure>& metrics = trial.metrics();
  auto found = std::find_if(metrics.begin(), metrics.end(), [&](const Measure& measure) {
    return measure.name == benchmark.metric;
  });
  if (found == metrics.end()) {
    found = std::find_if(metrics.begin(), metrics.end(),
                         [](const Measure& measure) { return measure.better != Better::neither; });
  }
  if (found == metrics.end()) throw Error("it reported no figure");
  if (!std::isfinite(found->value) || found->value <= 0)
    throw Error("it gave no usable {} ({})", found->name, found->value);
  return *found;
}

void record_times(const Trial& trial, const Measure& main, Repetition& repetition) {
  if (const auto& times = trial.pass_times()) {
    repetition.iterations = times->iterations;
    repetition.real_seconds = times->real_seconds;
    repetition.cpu_seconds = times->cpu_seconds;
  } else {
    repetition.real_seconds = as_seconds(main);
    repetition.cpu_seconds = repetition.real_seconds * trial.busy_cpus();
  }
}

void run_here(const Attempt& attempt, FixtureCache& fixtures, Repetition& repetition) {
  const std::string name = fmt::format("{}/{}", repetition.benchmark, repetition.name);
  Trial trial(name, attempt.seed, *attempt.planned.mapping, fixtures, attempt.meter);
  if (attempt.planned.fidelity == Fidelity::oversubscribed) trial.expect_shared_cpus();
  const KernelCounts kernel(nodes_to_watch(attempt.planned));
  attempt.planned.run(trial);

  record_times(trial, main_figure(trial, attempt.plan.info), repetition);
  repetition.warnings = trial.warnings();
  if (repetition.counted) {
    repetition.metrics = trial.counts();
  } else {
    repetition.metrics = trial.metrics();
    for (const Measure& count : kernel.since()) repetition.metrics.push_back(count);
  }
  // JSON has no NaN and no infinity.
  std::erase_if(repetition.metrics,
                [](const Measure& measure) { return !std::isfinite(measure.value); });
}

void record_outcome(Repetition& repetition, const std::function<void()>& work) {
  const auto end_as = [&](Status status, const std::exception& error) {
    repetition.status = status;
    repetition.reason = error.what();
    repetition.metrics.clear();
  };
  try {
    work();
  } catch (const Skipped& error) {
    end_as(Status::skipped, error);
  } catch (const Invalid& error) {
    end_as(Status::invalid, error);
  } catch (const std::exception& error) {
    end_as(Status::failed, error);
  }
}

// The kernel's balancer backs off for good in a process whose pages have settled once. No Team is
// alive here, so a fork is safe, and its new address space starts the balancer afresh.
void run_in_fresh_process(const Attempt& attempt, FixtureCache& fixtures, Repetition& repetition) {
  const std::string line = run_in_child_process([&] {
    record_outcome(repetition, [&] { run_here(attempt, fixtures, repetition); });
    return journal_line(repetition);
  });
  repetition = parse_journal_line(line);
}

}  // namespace

Repetition run_repetition(const Attempt& attempt, FixtureCache& fixtures) {
  const Case& planned = attempt.planned;
  Repetition repetition{.benchmark = attempt.plan.info.name,
                        .name = planned.name,
                        .round = attempt.round,
                        .counted = attempt.meter != nullptr};
  record_outcome(repetition, [&] {
    if (!planned.skip.empty()) throw Skipped("{}", planned.skip);
    if (planned.prepare) planned.prepare();
    if (planned.fresh_process) {
      run_in_fresh_process(attempt, fixtures, repetition);
    } else {
      run_here(attempt, fixtures, repetition);
    }
  });
  return repetition;
}

}  // namespace numagauge
