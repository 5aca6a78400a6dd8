// Turns MLC's tests into runs, under the names of the probes that measure the same things.
#pragma once

#include <string>
#include <vector>

#include "results/import/mlc_machine.hpp"

namespace numagauge::mlc {

struct ImportedRun {
  Run run;
  std::vector<std::string> origins;  // "latency matrix at line 10"
};

// A text that holds the same test several times, as for two modes of a machine, gives several runs.
// Throws InputError if the facts contradict it, or if it would give more than a hundred.
std::vector<ImportedRun> runs_of(const Output& output, const KnownFacts& facts);

}  // namespace numagauge::mlc
