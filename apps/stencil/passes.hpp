// The timed part of the stencil, and its reference. A unit of data is a plane of the grid.
#pragma once

#include <cstddef>
#include <memory>

#include "apps/row_checksums.hpp"
#include "harness/application/workload.hpp"

namespace numagauge::stencil {

// The generated grid. All the cases of one size share one of these.
struct Grid {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t depth = 0;
  RowChecksums reference = {};  // of each plane after one sweep

  std::size_t plane_points() const { return width * height; }
  Bytes plane_bytes() const { return plane_points() * sizeof(double); }
  bool is_face(std::size_t z) const { return z == 0 || z + 1 == depth; }

  void fill_plane(std::size_t z, double* values) const;
  // Computes the reference, the first time.
  void prepare();
};

// The first array is the grid and the second receives the sweep. The grid must outlive the passes.
std::unique_ptr<Passes> start_passes(const Stage& stage, const Grid& grid);

}  // namespace numagauge::stencil
