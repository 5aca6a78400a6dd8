// What most OpenMP codes look like: a sweep over a 3-D grid of doubles. A unit is a plane.
#include <cmath>

#include "apps/picture.hpp"
#include "apps/stencil/sweep.hpp"
#include "base/random.hpp"

namespace numagauge::stencil {
namespace {

const Axis<Size> kSize = size_axis(3, "the grid: WxHxD, or the bytes of both grids (memory-sized)");

struct Grid {
  std::size_t width, height, depth;
  RowChecksums reference = {};

  std::size_t plane() const { return width * height; }
  bool is_face(std::size_t z) const { return z == 0 || z + 1 == depth; }
  // Whole numbers, so that every order of adding gives the same bits.
  void fill(std::size_t z, double* values) const {
    auto state = static_cast<std::uint32_t>(mix(z));
    for (std::size_t at = 0; at < plane(); ++at, state += 0x9e3779b9)
      values[at] = static_cast<std::int32_t>(state ^ (state >> 15));
  }

  void serial_plane(std::size_t z, double* out) const {
    fill(z, out);
    if (is_face(z)) return;
    std::vector<double> in(3 * plane());
    for (std::size_t step = 0; step < 3; ++step) fill(z - 1 + step, &in[step * plane()]);
    for (std::size_t y = 1; y + 1 < height; ++y) {
      for (std::size_t x = 1; x + 1 < width; ++x) {
        const std::size_t at = plane() + y * width + x;
        out[y * width + x] =
            kCentreWeight * in[at] +
            kNeighbourWeight * (in[at - 1] + in[at + 1] + in[at - width] + in[at + width] +
                                in[at - plane()] + in[at + plane()]);
      }
    }
  }
};

class SweepPasses : public Passes {
 public:
  SweepPasses(const Stage& stage, const Grid& grid) : Passes(stage), grid_(grid) {}

  void pass() override {
    stage().scheduler.for_each([this](const Worker& worker, Units planes) {
      const auto in = [&](std::size_t z) {
        return stage().data.unit<const double>(0, z, worker.cluster);
      };
      for (std::size_t z = planes.begin; z < planes.end; ++z) {
        auto* out = stage().data.unit<double>(1, z, worker.cluster);
        if (grid_.is_face(z)) {
          std::copy_n(in(z), grid_.plane(), out);
        } else {
          sweep_simd({grid_.width, grid_.height, in(z - 1), in(z), in(z + 1), out},
                     !stage().cache_resident);
        }
      }
    });
  }

  void verify(Trial& /*trial*/) override {
    for_own_units([this](std::size_t z, int cluster) {
      grid_.reference.check(z, stage().data.unit(1, z, cluster));
    });
  }

 private:
  const Grid& grid_;
};

// Planes stay small enough for three to fit a core's own cache, and many enough for all cores.
Size as_grid(const Size& size) {
  if (!size.shape.empty()) return size;
  const std::size_t points = divide_up(size.bytes, 16);
  const std::size_t side = std::min<std::size_t>(
      128, static_cast<std::size_t>(std::ceil(std::cbrt(static_cast<double>(points)))));
  return {0, {side, side, divide_up(points, side * side)}};
}

void plan_stencil(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  const std::vector<Size> sizes = request.values(kSize);
  for (const Size& asked : sizes.empty() ? std::vector{Size{planner.default_size()}} : sizes) {
    const Size size = as_grid(asked);
    const auto grid = std::make_shared<Grid>(Grid{size.shape[0], size.shape[1], size.shape[2]});
    const Bytes plane = grid->plane() * sizeof(double);
    const auto fill = [grid](std::size_t z, std::byte* at) {
      grid->fill(z, reinterpret_cast<double*>(at));
    };
    const auto serial = [grid](std::size_t z, std::byte* at) {
      grid->serial_plane(z, reinterpret_cast<double*>(at));
    };
    planner.add(with_only_kernel(Point().with(kSize, size), request), sizes.empty(),
                [&](const Point& /*point*/, const Seating& seats) {
                  return Workload{
                      .data = {Partition::even(grid->depth, seats),
                               {{"grid", plane, true, fill}, {"next grid", plane}}},
                      .least_grain = 8,  // an item reads two planes more than it writes
                      .prepare = [grid, plane,
                                  serial] { grid->reference.prepare(grid->depth, plane, serial); },
                      .start =
                          [grid](const Stage& stage) {
                            return std::make_unique<SweepPasses>(stage, *grid);
                          },
                      .bytes_per_pass = 2 * plane * grid->depth,
                      .serial_seconds = static_cast<double>(plane * grid->depth) * 0.15e-9,
                      .prepare_seconds = static_cast<double>(plane * grid->depth) * 0.7e-9,
                      .other_bytes = 4 * plane};
                });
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
