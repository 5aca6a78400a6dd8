// Why something cannot be counted, and what would really help.
#pragma once

#include <string>

#include "harness/counters/likwid.hpp"
#include "harness/counters/platform.hpp"

namespace numagauge {

struct CounterGap {
  std::string cause;
  std::string fix;  // a command; empty where none would help
};

// The gaps that concern likwid quote what it printed.
CounterGap explain_likwid_fault(const LikwidFault& fault, const Platform& platform);
CounterGap explain_perf_refusal(int error_number, const Platform& platform);
// Whether the first gap's command mends the other gap too, whose own command would undo it.
bool fix_includes(const CounterGap& gap, const CounterGap& other);
CounterGap no_counters_gap();
std::string likwid_upgrade_command(const std::string& version);
// ` (likwid says "...")`, or nothing if it printed nothing.
std::string quote_likwid(const std::string& printed);

}  // namespace numagauge
