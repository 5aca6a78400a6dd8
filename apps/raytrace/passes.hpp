// The timed part of the ray tracer. A unit of data is a square tile of the image. Tiles are
// numbered row by row, so a thread's slice is a band, and bands differ much in cost.
#pragma once

#include <memory>

#include "apps/image_problem.hpp"
#include "apps/raytrace/scene.hpp"

namespace numagauge::raytrace {

// A tile is three cache lines and a few microseconds of work. An image of 512x512 still has 32 of
// them for each of 128 threads, and a work item is a run of as many tiles as the image allows.
inline constexpr std::size_t kTileSide = 8;
inline constexpr Bytes kTileRowBytes = kTileSide * kPixelBytes;
inline constexpr Bytes kTileBytes = kTileSide * kTileRowBytes;

inline std::size_t tiles_across(const ImageShape& image) {
  return divide_up(image.width, kTileSide);
}
inline std::size_t tile_count(const ImageShape& image) {
  return tiles_across(image) * divide_up(image.height, kTileSide);
}

// The only array holds the tiles. The problem must outlive the passes.
std::unique_ptr<Passes> start_passes(const Stage& stage, const ImageProblem& problem);

}  // namespace numagauge::raytrace
