// Times a kernel under each placement:
//   export OMP_PROC_BIND=spread OMP_PLACES=cores
//   ./axpy --benchmark_repetitions=9 --benchmark_out=axpy.json && numagauge compare axpy.json
#include <cstdlib>
#include <numagauge/benchmark.hpp>
#include <vector>

static void axpy(benchmark::State& state) {
  // Arrays that fit the caches say nothing of placement, so MIB sets the size of each.
  const char* mebibytes = std::getenv("MIB");
  const std::size_t bytes = (mebibytes != nullptr ? std::stoul(mebibytes) : 1024) << 20;
  const std::size_t count = bytes / sizeof(double);
  const std::vector<double> x(count, 2);
  std::vector<double> y(count, 1);

  // This is Google Benchmark's usual loop, with the arrays placed before it and checked after it.
  for (auto _ : numagauge::placed(state, x, y)) {
#pragma omp parallel for schedule(static)
    for (std::size_t i = 0; i < count; ++i) y[i] += 3 * x[i];
    benchmark::ClobberMemory();
  }

  state.SetBytesProcessed(state.iterations() * 3 * bytes);
  if (y.front() != y.back()) state.SkipWithError("the threads did not all make the same passes");
}
NUMAGAUGE_BENCHMARK_WITH(axpy, Unit(benchmark::kMillisecond));

NUMAGAUGE_BENCHMARK_MAIN();
