// Kernels that use benchmark.hpp well and badly, for the tests.
#include <sys/mman.h>
#include <unistd.h>

#include <numagauge/benchmark.hpp>
#include <vector>

namespace {

constexpr std::size_t kBytes = 1 << 20;

void sweep(char* data, std::size_t size) {
#pragma omp parallel for schedule(static)
  for (std::size_t at = 0; at < size; at += 1024) ++data[at];
}

// It pauses the clock, and counts its passes.
void sized(benchmark::State& state) {
  std::vector<char> data(state.range(0));
  for (const auto pass : numagauge::placed(state, data)) {
    if (pass.is_timed) state.PauseTiming();
    if (pass.is_timed) state.ResumeTiming();
    sweep(data.data(), data.size());
  }
  if (data.front() != state.iterations() + 1) state.SkipWithError("a pass was lost");
}
NUMAGAUGE_BENCHMARK_WITH(sized, Arg(kBytes)->Arg(65536)->Iterations(2));

// It drops half of its pages, but only in its first repetition.
void vanishing(benchmark::State& state) {
  static bool has_dropped = false;
  void* data = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (auto _ : numagauge::placed(state, numagauge::array(static_cast<char*>(data), kBytes))) {
    if (!has_dropped) madvise(data, kBytes / 2, MADV_DONTNEED);
    has_dropped = true;
  }
  munmap(data, kBytes);
}
NUMAGAUGE_BENCHMARK_WITH(vanishing, Iterations(2));

// It uses one byte, so that next-touch leaves the rest armed, and then writes all to a file.
void idle(benchmark::State& state) {
  std::vector<char> data(kBytes);
  for (auto _ : numagauge::placed(state, data)) ++data[kBytes / 2];
  const int file = memfd_create("output", 0);
  if (write(file, data.data(), kBytes) != kBytes) state.SkipWithError("still armed");
  close(file);
}
NUMAGAUGE_BENCHMARK_WITH(idle, Iterations(2));

void unplaced(benchmark::State& state) {
  for (auto _ : state) benchmark::ClobberMemory();
}
NUMAGAUGE_BENCHMARK_WITH(unplaced, Iterations(2));
BENCHMARK(unplaced)->Name("plain")->Iterations(2);

void wrong(benchmark::State& state) {
  const std::vector<char> data(kBytes);
  for (auto _ : numagauge::placed(state, data)) benchmark::ClobberMemory();
  state.SkipWithError("the sum is \"NaN\"");
}
NUMAGAUGE_BENCHMARK(wrong);

}  // namespace

NUMAGAUGE_BENCHMARK_MAIN();
