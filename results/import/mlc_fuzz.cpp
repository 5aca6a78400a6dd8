// The reader of MLC's output for libFuzzer. It may only fail with InputError, and whatever it
// accepts must be fit to store, to judge and to print.
#include <cstdint>

#include "results/import/mlc_runs.hpp"
#include "results/records/codec.hpp"
#include "results/report/comparison.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace numagauge;
  std::vector<mlc::ImportedRun> runs;
  try {
    runs = mlc::runs_of(mlc::read_output({reinterpret_cast<const char*>(data), size}), {});
  } catch (const InputError&) {
    return 0;
  }
  for (const mlc::ImportedRun& imported : runs)
    show_ranking(summarise(parse_results_json(results_json(imported.run))));
  return 0;
}
