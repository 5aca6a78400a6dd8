#include "harness/run/repetition.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/stop.hpp"
#include "harness/run/kernel_counts.hpp"
#include "results/records/codec.hpp"

namespace numagauge {
namespace {

// Other tools compare times: of a pass, of a load, or of a gigabyte.
double as_seconds(const Measure& measure) {
  if (measure.unit == "ns") return measure.value * 1e-9;
  return measure.unit == "s" || measure.unit == "cost" ? measure.value : 1 / measure.value;
}

std::vector<int> nodes_to_watch(const Case& one) {
  std::vector<int> nodes;
  for (const auto& [node, bytes] : one.demand) {
    if (node != kNowhere) nodes.push_back(node);
  }
  return nodes;
}

// Returns the main metric as a time.
double perform(const Attempt& attempt, Trial& trial, Repetition& repetition) {
  const KernelCounts kernel(nodes_to_watch(attempt.one));
  attempt.one.run(trial);
  const auto& metrics = trial.metrics();
  const auto main = std::find_if(metrics.begin(), metrics.end(), [&](const Measure& m) {
    return m.name == attempt.plan.info.metric;
  });
  const Measure& lead = main == metrics.end() ? metrics.at(0) : *main;
  if (!std::isfinite(lead.value) || lead.value <= 0)
    throw Error("it gave no usable {} ({})", lead.name, lead.value);
  repetition.metrics = repetition.counted ? trial.counts() : metrics;
  for (const Measure& count : repetition.counted ? std::vector<Measure>{} : kernel.since())
    repetition.metrics.push_back(count);
  std::erase_if(repetition.metrics,
                [](const Measure& measure) { return !std::isfinite(measure.value); });
  return as_seconds(lead);
}

void run_here(const Attempt& attempt, FixtureCache& kept, Repetition& repetition) {
  const std::string name = fmt::format("{}/{}", repetition.benchmark, repetition.name);
  Trial trial(name, attempt.seed, kept, attempt.meter);
  repetition.real_seconds = perform(attempt, trial, repetition);
  repetition.cpu_seconds = repetition.real_seconds * trial.busy_cpus();
  if (const auto& times = trial.pass_times()) {
    repetition.iterations = times->iterations;
    repetition.real_seconds = times->real_seconds;
    repetition.cpu_seconds = times->cpu_seconds;
  }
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
void run_in_child(const Attempt& attempt, FixtureCache& kept, Repetition& repetition) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", errno_text());
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  const pid_t child = fork();
  if (child < 0) throw Skipped("cannot start a process: {}; raise ulimit -u", errno_text());
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      record_outcome(repetition, [&] { run_here(attempt, kept, repetition); });
      _exit(writer.write_all(journal_line(repetition)) ? 0 : 1);
    } catch (...) {
      _exit(1);
    }
  }
  writer = Descriptor();
  pollfd answer{reader.get(), POLLIN, 0};
  while (stop_signal() == 0 && poll(&answer, 1, 200) <= 0) {
  }
  if (stop_signal() != 0) kill(child, SIGKILL);
  const std::string line = reader.read_all().value_or("");
  int status = 0;
  waitpid(child, &status, 0);
  check_stop();
  if (status != 0) throw Error("its process died ({})", describe_status(status));
  repetition = parse_journal_line(line);
}

}  // namespace

Repetition run_repetition(const Attempt& attempt, FixtureCache& kept) {
  const Case& one = attempt.one;
  Repetition repetition{attempt.plan.info.name, one.name, attempt.round, attempt.meter != nullptr};
  record_outcome(repetition, [&] {
    if (!one.skip.empty()) throw Skipped("{}", one.skip);
    if (one.prepare) one.prepare();
    (one.fresh_process ? run_in_child : run_here)(attempt, kept, repetition);
  });
  return repetition;
}

}  // namespace numagauge
