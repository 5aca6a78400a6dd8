// The timed part of the filter, and its reference. A unit of data is a row.
#pragma once

#include <memory>

#include "apps/image_problem.hpp"
#include "apps/picture.hpp"

namespace numagauge::epfilter {

// The picture and the problem must outlive the passes.
std::unique_ptr<Passes> start_passes(const Stage& stage, const Picture& picture,
                                     const ImageProblem& problem);

// Direct convolution: every tap, down and then across.
RowMaker serial_filter(const std::shared_ptr<const Picture>& picture);

}  // namespace numagauge::epfilter
