// Which threads an application's cases run on, and how large a working set they need.
#pragma once

#include <string>
#include <vector>

#include "harness/plan/axes.hpp"

namespace numagauge {

// It refers to the request's mapping, which must outlive it.
class ThreadChoice {
 public:
  // Takes --threads and --bind. Without them it uses every core, unless the request promises a time
  // that the whole machine would break.
  explicit ThreadChoice(Request& request);

  // The sweep, over the bindings and the thread counts.
  Sweep over(const Sweep& sweep) const;
  Seating seats_at(const Point& point) const;

  const std::vector<int>& counts() const { return counts_; }
  int most() const;
  // "8 of 64 clusters" where only some are used; otherwise empty.
  const std::string& part_of_machine() const { return part_of_machine_; }

  // A working set that is memory-sized for the most threads.
  Bytes memory_sized_set() const;
  // Whether a promised time leaves room for several inputs of that size.
  bool has_time_for_more() const;

 private:
  void keep_time();

  const Mapping& mapping_;
  bool keeps_time_;
  std::vector<int> counts_;
  std::vector<Binding> bindings_;
  Seating kept_seats_;  // where only some clusters are used
  std::string part_of_machine_;
};

}  // namespace numagauge
