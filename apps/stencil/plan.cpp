// What most OpenMP codes look like: a sweep over a 3-D grid of doubles.
#include <algorithm>
#include <cmath>

#include "apps/stencil/passes.hpp"
#include "harness/application/application.hpp"

namespace numagauge::stencil {
namespace {

const Axis<Size> kSize = size_axis(3, "the grid: WxHxD, or the bytes of both grids (memory-sized)");

// Three planes of this side fit a core's own cache, and a large grid has planes enough for all
// cores.
constexpr std::size_t kLongestSide = 128;
// An item reads two planes more than it writes. With this many they add a quarter.
constexpr std::size_t kPreferredItemPlanes = 8;
// The serial sweep holds three planes of input and one of output.
constexpr std::size_t kReferencePlanes = 4;

// Guesses at one core's speed, for the estimates of a dry run.
constexpr double kSecondsPerByte = 0.15e-9;
constexpr double kReferenceSecondsPerByte = 0.7e-9;

Size as_grid(const Size& size) {
  if (!size.shape.empty()) return size;
  const std::size_t points = divide_up(size.bytes, 2 * sizeof(double));
  const auto cube_side =
      static_cast<std::size_t>(std::ceil(std::cbrt(static_cast<double>(points))));
  const std::size_t side = std::min(cube_side, kLongestSide);
  return {.shape = {side, side, divide_up(points, side * side)}};
}

Workload workload_of(const std::shared_ptr<Grid>& grid, const Seating& seats) {
  const auto fill = [=](std::size_t z, std::byte* plane) {
    grid->fill_plane(z, reinterpret_cast<double*>(plane));
  };
  const Bytes plane_bytes = grid->plane_bytes();
  const Bytes grid_bytes = plane_bytes * grid->depth;
  const ArraySpec input{.name = "grid", .unit_bytes = plane_bytes, .read_only = true, .fill = fill};
  const ArraySpec output{.name = "next grid", .unit_bytes = plane_bytes};
  const Partition partition = Partition::even(grid->depth, seats);
  return {.data = {partition, {input, output}},
          .least_grain = stealable_grain(partition, kPreferredItemPlanes),
          .prepare = [=] { grid->prepare(); },
          .start = [=](const Stage& stage) { return start_passes(stage, *grid); },
          .bytes_per_pass = 2 * grid_bytes,
          .serial_seconds = static_cast<double>(grid_bytes) * kSecondsPerByte,
          .prepare_seconds = static_cast<double>(grid_bytes) * kReferenceSecondsPerByte,
          .other_bytes = kReferencePlanes * plane_bytes};
}

void plan_stencil(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  std::vector<Size> sizes = request.values(kSize);
  const bool default_sized = sizes.empty();
  if (default_sized) sizes = {Size{planner.default_size()}};
  for (const Size& asked : sizes) {
    const Size size = as_grid(asked);
    const auto grid = std::make_shared<Grid>(Grid{size.shape[0], size.shape[1], size.shape[2]});
    planner.add(
        with_only_kernel(Point().with(kSize, size), request), default_sized,
        [&](const Point& /*point*/, const Seating& seats) { return workload_of(grid, seats); });
  }
}

const Registration kRegistration({.name = "stencil",
                                  .summary = "7-point Jacobi sweep on a 3-D grid of doubles",
                                  .metric = metric::kTime,
                                  .order = 260,
                                  .flags = application_flags({&kSize, &kOnlyKernel}),
                                  .plan = plan_stencil});

}  // namespace
}  // namespace numagauge::stencil
