// The timed part of the histogram, and its reference. A unit of data is a row. Each core counts for
// itself; then each cluster merges its cores' counts, and the main thread merges the clusters'.
#pragma once

#include <memory>
#include <optional>

#include "apps/histogram/counting.hpp"
#include "apps/picture.hpp"
#include "harness/application/workload.hpp"

namespace numagauge::histogram {

// All the cases of one picture share one of these.
struct Problem {
  std::shared_ptr<const Picture> picture;
  std::optional<Counts> reference = std::nullopt;

  // Computes the reference, the first time.
  void prepare();
};

// The only array is the picture. The problem must outlive the passes.
std::unique_ptr<Passes> start_passes(const Stage& stage, const Problem& problem);

}  // namespace numagauge::histogram
