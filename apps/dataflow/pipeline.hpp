// The timed part of dataflow: the IDCT's actors on pinned threads, joined by FIFOs.
#pragma once

#include <vector>

#include "apps/dataflow/fifo.hpp"
#include "apps/dataflow/idct.hpp"
#include "harness/run/trial.hpp"

namespace numagauge::dataflow {

// The blocks that go through the pipeline. All the cases of one size share one of these.
struct Stream {
  std::size_t blocks = 0;
  std::vector<Block> input = {};
  std::vector<Block> reference = {};

  // Generates the input and computes the reference, the first time.
  void prepare();
};

// One repetition, on a team with a thread for each actor. It reports its metrics to the trial, and
// throws Invalid unless the output is the reference's and each FIFO lay on its owner's bank.
void run_pipeline(Trial& trial, Team& team, const Stream& stream, const FifoDesign& design,
                  ChannelMode channels);

}  // namespace numagauge::dataflow
