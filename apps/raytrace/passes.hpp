// The timed part of the ray tracer. A unit of data is a row.
#pragma once

#include <memory>

#include "apps/image_problem.hpp"
#include "apps/raytrace/scene.hpp"

namespace numagauge::raytrace {

// The only array is the image. The problem must outlive the passes.
std::unique_ptr<Passes> start_passes(const Stage& stage, const ImageProblem& problem);

}  // namespace numagauge::raytrace
