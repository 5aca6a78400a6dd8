// The reader of MLC's output for libFuzzer. It may only fail with InputError, and whatever it
// accepts must be fit to judge.
#include <cstdint>

#include "results/health/health.hpp"
#include "results/import/mlc_runs.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace numagauge;
  std::vector<mlc::ImportedRun> runs;
  try {
    runs = mlc::runs_of(mlc::read_output({reinterpret_cast<const char*>(data), size}), {});
  } catch (const InputError&) {
    return 0;
  }
  for (const mlc::ImportedRun& imported : runs) judge_machine(summarise(imported.run));
  return 0;
}
