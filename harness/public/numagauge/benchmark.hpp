// Runs your own Google Benchmark functions under each of numagauge's page placements:
//
//   static void scale(benchmark::State& state) {
//     std::vector<double> a(1 << 28, 1);
//     for (auto _ : numagauge::placed(state, a)) {
//   #pragma omp parallel for schedule(static)
//       for (std::size_t i = 0; i < a.size(); ++i) a[i] *= 1.01;
//     }
//   }
//   NUMAGAUGE_BENCHMARK(scale);
//   NUMAGAUGE_BENCHMARK_MAIN();
//
// Link numagauge::benchmark, Google Benchmark 1.7 or later, and OpenMP. `numagauge compare` and
// `numagauge report` read the file that --benchmark_out writes.
//
// All calls of Google Benchmark are in this header, so that they go to the program's own version.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <iostream>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "kernel_cases.hpp"

namespace numagauge {

// For an array that is no container.
template <typename T>
KernelArray array(const T* data, std::size_t count) {
  return {data, count * sizeof(T)};
}

namespace detail {

inline KernelArray as_array(KernelArray array) { return array; }

template <typename Container>
KernelArray as_array(const Container& container) {
  return numagauge::array(std::data(container), std::size(container));
}

inline KernelCall* running_call = nullptr;

}  // namespace detail

// What `placed` returns, for a range-based loop.
class PlacedLoop {
 public:
  // The first pass pays for pages that move when they are touched, so Google Benchmark's clock does
  // not run yet. Call PauseTiming and ResumeTiming only in a pass that is timed.
  struct [[maybe_unused]] Pass {
    bool is_timed;
  };
  struct End {};
  struct Iterator {
    PlacedLoop* loop;

    bool operator!=(End /*end*/) const { return loop->has_another_pass(); }
    void operator++() const {}
    Pass operator*() const { return {loop->stage_ == Stage::timed}; }
  };

  PlacedLoop(benchmark::State& state, std::vector<KernelArray> arrays)
      : state_(state), arrays_(std::move(arrays)), call_(detail::running_call) {}
  PlacedLoop(const PlacedLoop&) = delete;
  PlacedLoop& operator=(const PlacedLoop&) = delete;
  ~PlacedLoop() {
    if (stage_ != Stage::unplaced && call_ != nullptr) call_->release();
  }

  Iterator begin() { return {this}; }
  End end() const { return {}; }

 private:
  enum class Stage { unplaced, first_pass, timed };

  bool place() {
    if (call_ == nullptr) {
      state_.SkipWithError("register this function with NUMAGAUGE_BENCHMARK");
      return false;
    }
    if (state_.threads() != 1) {
      state_.SkipWithError("placements follow OpenMP's threads; leave out Threads()");
      return false;
    }
    return succeeded(call_->place(arrays_));
  }

  bool succeeded(const std::string& error) {
    if (!error.empty()) state_.SkipWithError(error.c_str());
    return error.empty();
  }

  // A case that could not be placed still enters the library's loop, which then makes no pass.
  // Version 1.7 aborts if only some repetitions have entered it.
  bool has_another_pass() {
    if (stage_ == Stage::unplaced) {
      is_placed_ = place();
      if (is_placed_) {
        stage_ = Stage::first_pass;
        return true;
      }
    }
    if (stage_ == Stage::first_pass) call_->end_first_pass();
    stage_ = Stage::timed;
    if (state_.KeepRunning()) return true;
    if (is_placed_) succeeded(call_->finish());
    return false;
  }

  benchmark::State& state_;
  std::vector<KernelArray> arrays_;
  KernelCall* call_;
  Stage stage_ = Stage::unplaced;
  bool is_placed_ = false;
};

// Takes the place of `state` in a benchmark's loop. It gives the case's placement to the arrays,
// which are contiguous containers or come from numagauge::array, and checks it after the last pass.
template <typename... Arrays>
PlacedLoop placed(benchmark::State& state, const Arrays&... arrays) {
  static_assert(sizeof...(Arrays) > 0, "name the arrays that the kernel works on");
  return {state, {detail::as_array(arrays)...}};
}

namespace detail {

using KernelFunction = std::function<void(benchmark::State&)>;

struct Kernel {
  std::string name;
  KernelFunction function;
  std::function<void(const std::string& name, const KernelFunction& body)> register_case;
};

inline std::vector<Kernel>& kernels() {
  static std::vector<Kernel> all;
  return all;
}

inline void run_case(benchmark::State& state, const KernelFunction& function, KernelCases& cases,
                     const std::string& case_name) {
  if (state.threads() != 1) {
    function(state);
    return;
  }
  KernelCall call(cases, case_name);
  running_call = &call;
  function(state);
  running_call = nullptr;
  if (state.iterations() == 0) return;
  const KernelOutcome outcome = call.outcome();
  if (!outcome.error.empty()) state.SkipWithError(outcome.error.c_str());
  for (const auto& [name, value] : outcome.counters) state.counters[name] = value;
  state.SetLabel(outcome.label.c_str());
}

// The console would print our context, which is long, so it is added only after the console's.
class DisplayReporter : public benchmark::BenchmarkReporter {
 public:
  explicit DisplayReporter(std::function<std::string()> describe)
      : describe_(std::move(describe)) {}

  bool ReportContext(const Context& context) override {
    const std::string description = describe_();
    if (description.empty()) return false;
    const bool shows_json = dynamic_cast<benchmark::JSONReporter*>(usual_.get()) != nullptr;
    if (shows_json) benchmark::AddCustomContext(KernelCases::context_key(), description);
    const bool goes_on = usual_->ReportContext(context);
    if (!shows_json) benchmark::AddCustomContext(KernelCases::context_key(), description);
    return goes_on;
  }
  void ReportRuns(const std::vector<Run>& runs) override { usual_->ReportRuns(runs); }
  void Finalize() override { usual_->Finalize(); }

 private:
  std::function<std::string()> describe_;
  std::unique_ptr<BenchmarkReporter> usual_{benchmark::CreateDefaultDisplayReporter()};
};

inline void print_help() {
  benchmark::PrintDefaultHelp();
  std::cout << KernelCases::help();
}

}  // namespace detail

// Adds a kernel, for `run_benchmarks`. `configure` gets what benchmark::RegisterBenchmark returns
// for each placement. The wall clock always times it, since the work is on other threads.
template <typename Configure>
bool add_benchmark(const std::string& name, detail::KernelFunction function, Configure configure) {
  const auto register_case = [configure](const std::string& case_name,
                                         const detail::KernelFunction& body) {
    configure(benchmark::RegisterBenchmark(case_name.c_str(), body)->UseRealTime());
  };
  detail::kernels().push_back({name, std::move(function), register_case});
  return true;
}

// Does what Google Benchmark's main does, with the further flags --placement and --pages. It
// returns 1 if a placement broke its promise, and 2 for flags or threads that it cannot work with.
inline int run_benchmarks(int argc, char** argv) {
  const auto refuse = [](const std::exception& error) {
    std::cerr << "numagauge: " << error.what() << '\n';
    return 2;
  };
  std::unique_ptr<KernelCases> cases;
  try {
    cases = std::make_unique<KernelCases>(std::vector<std::string>(argv, argv + argc));
  } catch (const std::exception& error) {
    return refuse(error);
  }
  std::vector<std::string> words = cases->benchmark_arguments();
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  benchmark::Initialize(&count, arguments.data(), detail::print_help);
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  for (const detail::Kernel& kernel : detail::kernels()) {
    for (const std::string& name : cases->add_kernel(kernel.name)) {
      kernel.register_case(name, [&, name](benchmark::State& state) {
        detail::run_case(state, kernel.function, *cases, name);
      });
    }
  }
  int status = 0;
  detail::DisplayReporter display([&]() -> std::string {
    try {
      return cases->describe_run();
    } catch (const std::exception& error) {
      status = refuse(error);
      return "";
    }
  });
  benchmark::RunSpecifiedBenchmarks(&display);
  benchmark::Shutdown();
  return cases->any_failed() ? 1 : status;
}

}  // namespace numagauge

#define NUMAGAUGE_JOIN_NAMES(first, second) first##second
#define NUMAGAUGE_KERNEL_VARIABLE(number) NUMAGAUGE_JOIN_NAMES(numagauge_kernel_, number)

// NUMAGAUGE_BENCHMARK_WITH(scale, Arg(1 << 28)->Unit(benchmark::kMillisecond));
#define NUMAGAUGE_BENCHMARK_WITH(function, ...)                            \
  [[maybe_unused]] static const bool NUMAGAUGE_KERNEL_VARIABLE(__LINE__) = \
      ::numagauge::add_benchmark(#function, function, [](auto* family) { family->__VA_ARGS__; })

#define NUMAGAUGE_BENCHMARK(function) NUMAGAUGE_BENCHMARK_WITH(function, UseRealTime())

#define NUMAGAUGE_BENCHMARK_MAIN()                                                    \
  int main(int argc, char** argv) { return ::numagauge::run_benchmarks(argc, argv); } \
  static_assert(true, "a semicolon follows the macro")
