#include "harness/counters/checkup.hpp"

#include <algorithm>

#include "harness/counters/instruments.hpp"

namespace numagauge {

CounterCheckup check_up_on_counters(const Machine& machine) {
  const Instruments instruments(machine, /*extra_groups=*/"");
  std::vector<CounterGap> gaps = instruments.gaps();
  // Under a hypervisor likwid may well start, and then count nothing.
  const CounterGap no_counters = no_counters_gap();
  const bool is_said = std::ranges::count(gaps, no_counters.cause, &CounterGap::cause) > 0;
  if (!instruments.platform().has_counters && !is_said) gaps.push_back(no_counters);

  std::vector<std::string> sources;
  for (const Group& group : instruments.groups()) {
    if (sources.empty() || sources.back() != group.source) sources.push_back(group.source);
  }
  CounterCheckup checkup;
  checkup.finding =
      sources.empty() ? "--counters will give nothing" : "--counters will use " + join(sources);
  for (const CounterGap& gap : gaps) {
    checkup.finding += "; " + gap.cause;
    if (gap.fix.empty()) continue;
    checkup.fix += checkup.fix.empty() ? gap.fix : "\n" + gap.fix;
  }
  return checkup;
}

}  // namespace numagauge
