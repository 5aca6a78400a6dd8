// Timing a walk along a chain; chain.hpp says why that time is latency.
#pragma once

#include <cstdint>

#include "harness/run/trial.hpp"
#include "microbench/support/chain.hpp"

namespace numagauge::microbench {

struct Latency {
  double mean_ns = 0;
  double p99_ns = 0;  // of batches of about ten microseconds
};

// The batch's buffer of this name, which holds a chain. Throws Skipped if the memory is not free.
ProbeBuffer& linked_buffer(Trial& trial, const BufferSpec& spec, Bytes stride = Chain::kShuffled,
                           std::string_view name = "chain");

// A chain in a buffer of the batch. Each sample goes on where the last one stopped, so it does not
// meet the lines that the last one left in the caches. The trial must outlive it.
class Chase {
 public:
  // Links the chain if the buffer is new. Two chases of one trial need different names, or they may
  // get the same buffer. Throws Skipped if the memory is not free.
  Chase(Trial& trial, const BufferSpec& spec, Bytes stride = Chain::kShuffled,
        std::string_view name = "chain");

  // Brings the caches of the calling core into the state that a long chase would leave.
  void warm_up();
  // Lasts at least `seconds`, and longer where that holds too few loads.
  Latency sample(double seconds);
  // Takes turns with another chase, `own_percent` loads of each hundred, as one dependent chain.
  double sample_mixed_ns(Chase& other, int own_percent, double seconds);
  // Follows so many stretches of a shuffled chain at once, and returns the time for one load of
  // each. Throws Invalid if one goes astray.
  double sample_together_ns(int chains, double seconds);
  // A line for each load since this object was made.
  double bytes_moved() const;
  // Throws Invalid unless the walk is where its number of loads should have led it.
  void verify() const;

 private:
  void walk(std::uint64_t loads);
  std::uint64_t loads_per_batch();

  const Machine& machine_;
  ProbeBuffer& buffer_;  // its position is the number of loads so far
  Chain chain_;
  Bytes offset_;
  std::uint64_t loads_before_;
};

// A guess at what Chase::warm_up takes on this core, for estimates.
double warming_seconds(Bytes size, const Machine& machine, const Seating& core);

}  // namespace numagauge::microbench
