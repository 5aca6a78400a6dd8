#include "harness/run/pass_loop.hpp"

#include <benchmark/benchmark.h>

#include <array>
#include <exception>
#include <vector>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/stop.hpp"

namespace numagauge {
namespace {

// The library aims this far beyond the least time that it is given.
constexpr double kLibraryOvershoot = 1.4;
// Pauses that are this far apart cost under a thousandth of the time.
constexpr double kSecondsBetweenTallies = 5e-3;

// The library's own reporters write NaN, and abort when cases differ in their counters.
class TimesCollector : public benchmark::BenchmarkReporter {
 public:
  explicit TimesCollector(PassTimes& times) : times_(times) {}

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    const Run& run = runs.front();
    if (run.iterations == 0) return;
    times_.iterations = run.iterations;
    times_.real_seconds = run.real_accumulated_time / static_cast<double>(run.iterations);
    times_.cpu_seconds = run.cpu_accumulated_time / static_cast<double>(run.iterations);
  }

 private:
  PassTimes& times_;
};

// Flags outrank the BENCHMARK_* variables, which a user may have set for another program.
bool start_library() {
  static std::array<std::string, 5> words{"numagauge", "--benchmark_list_tests=false",
                                          "--benchmark_out=", "--benchmark_min_warmup_time=0",
                                          "--benchmark_perf_counters="};
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  return true;
}

void iterate(benchmark::State& state, const PassLoop& loop) {
  Stopwatch since_tally;
  bool has_passed = false;
  for ([[maybe_unused]] auto iteration : state) {
    check_stop();
    if (loop.tally && has_passed && since_tally.seconds() > kSecondsBetweenTallies) {
      state.PauseTiming();
      loop.tally();
      since_tally = {};
      state.ResumeTiming();
    }
    if (loop.self_timed_pass) {
      state.SetIterationTime(loop.self_timed_pass());
    } else {
      loop.pass();
    }
    has_passed = true;
  }
  if (loop.tally) loop.tally();
}

}  // namespace

PassTimes run_pass_loop(const std::string& name, const PassLoop& loop, double seconds) {
  [[maybe_unused]] static const bool started = start_library();
  PassTimes times;
  std::exception_ptr error;
  const auto body = [&](benchmark::State& state) {
    // An exception must not unwind through the library.
    try {
      iterate(state, loop);
      times.all_passes += state.iterations();
    } catch (...) {
      error = std::current_exception();
      state.SkipWithError("a pass failed");
    }
  };
  // There is one call for each repetition, because the library's own interleaving is unseeded and
  // reports only at the end.
  benchmark::ClearRegisteredBenchmarks();
  auto* registered = benchmark::RegisterBenchmark(name.c_str(), body);
  registered->Repetitions(1)->MinTime(seconds / kLibraryOvershoot)->MeasureProcessCPUTime();
  if (loop.self_timed_pass) {
    registered->UseManualTime();
  } else {
    registered->UseRealTime();
  }
  TimesCollector collector(times);
  benchmark::RunSpecifiedBenchmarks(&collector, ".");
  if (error) std::rethrow_exception(error);
  if (times.iterations == 0)
    throw Error("Google Benchmark did not run it; unset the BENCHMARK_ variables");
  return times;
}

}  // namespace numagauge
