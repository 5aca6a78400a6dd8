// The timed part of the blur. A unit of data is a row, and a cluster's part is a band of rows.
#pragma once

#include <memory>
#include <optional>

#include "apps/blur/kernels.hpp"
#include "apps/image_problem.hpp"
#include "apps/picture.hpp"
#include "placement/channels/channels.hpp"

namespace numagauge::blur {

struct Method {
  Kernel kernel = Kernel::simd;
  std::optional<ChannelMode> staging = std::nullopt;  // nothing to work in place
  Bytes tile = 0;                                     // of a staged tile with its halo
};

// The picture and the problem must outlive the passes.
std::unique_ptr<Passes> start_passes(const Stage& stage, const Picture& picture,
                                     const ImageProblem& problem, const Method& method);

RowMaker serial_blur(const std::shared_ptr<const Picture>& picture);

}  // namespace numagauge::blur
