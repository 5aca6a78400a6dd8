// What MLC's options make a test measure, in the words of our own probes.
#pragma once

#include <string>

#include "results/import/mlc_text.hpp"
#include "results/records/axis_names.hpp"

namespace numagauge::mlc {

struct Traffic {
  std::string mix = axis_value::kRead;
  std::string stores = axis_value::kNoStores;
  bool is_random = false;

  bool only_reads() const { return mix == axis_value::kRead; }
};

Traffic traffic_of(const Test& test);
// That of a row of the table of peaks, such as "3:1 Reads-Writes".
Traffic traffic_of_row(const Test& test, const std::string& row);
// The options that change the figures, other than those that choose the traffic: "-b1g -k1-4".
std::string notable_options(const Test& test);
// False if an option narrows the test to some cores, nodes or delays, or is unknown. Its figures
// are then kept, but say nothing sure of the machine.
bool is_usual(const Test& test);
// Whether the caches are likely to have held much of the buffer.
bool has_small_buffer(const Test& test);

}  // namespace numagauge::mlc
