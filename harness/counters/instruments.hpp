// What counts on this machine: likwid's groups, and the kernel's events where likwid has none for
// locality. Whatever it cannot have becomes a gap, and is no error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/counters/groups.hpp"
#include "harness/counters/perf_counts.hpp"
#include "harness/counters/remedies.hpp"

namespace numagauge {

// The machine must outlive it.
class Instruments {
 public:
  // Sets up the groups, and starts each once to see that it can. Throws InputError if likwid has no
  // group of a name in the comma list `extra_groups`.
  Instruments(const Machine& machine, const std::string& extra_groups);

  const Platform& platform() const { return platform_; }
  // Those that could be set up, and why others could not, or failed later. No gap is listed twice.
  const std::vector<Group>& groups() const { return groups_; }
  const std::vector<CounterGap>& gaps() const { return gaps_; }
  // A second source of locality, for when likwid's miscounts. It adds neither a group nor a gap.
  std::optional<Group> try_perf_group();

  // False once its instrument has failed. Such a group starts nothing and gives no measures.
  bool works(const Group& group) const;
  void start(const Group& group);
  std::vector<Measure> stop(const Group& group, const Span& span);

 private:
  void set_up_likwid(const std::string& extra_groups);
  void add_quantity(Group::Gives gives, const std::vector<LikwidSource>& sources,
                    const std::string& metric_name);
  // Adds all of the groups or none, and then tells why.
  std::optional<std::string> add_groups(std::vector<Group> groups);
  void set_up_perf();
  Group open_perf_group();
  std::vector<Measure> stop_perf(const Span& span);
  void give_up_likwid(const LikwidError& error);
  void add_gap(const CounterGap& gap);

  const Machine& machine_;
  Platform platform_ = Platform::host();
  Processor processor_;
  std::optional<Likwid> likwid_;
  std::optional<PerfCounts> perf_;
  std::vector<Group> groups_;
  std::vector<CounterGap> gaps_;
};

}  // namespace numagauge
