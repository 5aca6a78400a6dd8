// The machine behind MLC's figures, as far as they show it.
#pragma once

#include <string>
#include <vector>

#include "results/import/mlc_text.hpp"
#include "results/records/records.hpp"

namespace numagauge::mlc {

// What the user knows and MLC does not print.
struct KnownFacts {
  std::string processor;  // empty if unknown
  int sockets = 0;        // 0 if unknown
  MemoryRecord memory;
};

// Whether the matrices of these tests have the same nodes.
bool agree_on_nodes(const std::vector<Test>& tests);
// Fills in the mapping, with a cluster for each row of the matrices and a bank for each column, and
// says in the settings how the sockets are known. Gives each cluster's node. Throws InputError if
// the facts contradict the matrices.
std::vector<int> describe_machine(const std::vector<Test>& tests, const KnownFacts& facts,
                                  Context& context);

}  // namespace numagauge::mlc
