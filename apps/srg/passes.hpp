// The timed part of region growing. A unit of data, and a work item, is one block.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "apps/output_file.hpp"
#include "apps/srg/growth.hpp"
#include "harness/application/workload.hpp"

namespace numagauge::srg {

// A region to be grown. All the cases that grow it share one of these.
struct Problem {
  std::shared_ptr<Scan> scan;
  Start start;
  VoxelTest test;
  OutputFile output;
  std::optional<Mask> reference = std::nullopt;

  // Computes the reference, the first time.
  void prepare();
};

// The arrays are those of Growth::data. The problem and the blocks must outlive the passes.
std::unique_ptr<Passes> start_passes(const Stage& stage, Problem& problem, const Blocks& blocks,
                                     const Method& method);

}  // namespace numagauge::srg
