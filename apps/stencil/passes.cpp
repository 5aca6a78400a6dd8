#include "apps/stencil/passes.hpp"

#include <algorithm>

#include "apps/stencil/sweep.hpp"
#include "base/random.hpp"

namespace numagauge::stencil {
namespace {

constexpr std::size_t kGrid = 0;
constexpr std::size_t kNextGrid = 1;

class SweepPasses : public Passes {
 public:
  SweepPasses(const Stage& stage, const Grid& grid) : Passes(stage), grid_(grid) {}

  void pass() override {
    stage().scheduler.for_each([this](const Worker& worker, Units planes) {
      for (std::size_t z = planes.begin; z < planes.end; ++z) sweep_plane(z, worker.cluster);
    });
  }

  void verify(Trial& /*trial*/) override {
    for_own_units([this](std::size_t z, int cluster) {
      grid_.reference.check(z, stage().data.unit(kNextGrid, z, cluster));
    });
  }

 private:
  void sweep_plane(std::size_t z, int cluster) const {
    const Data& data = stage().data;
    const auto* here = data.unit<const double>(kGrid, z, cluster);
    auto* out = data.unit<double>(kNextGrid, z, cluster);
    if (grid_.is_face(z)) {
      std::copy_n(here, grid_.plane_points(), out);
      return;
    }
    const Planes planes{.width = grid_.width,
                        .height = grid_.height,
                        .before = data.unit<const double>(kGrid, z - 1, cluster),
                        .here = here,
                        .after = data.unit<const double>(kGrid, z + 1, cluster),
                        .out = out};
    sweep_simd(planes, /*bypass_caches=*/!stage().cache_resident);
  }

  const Grid& grid_;
};

void sweep_serially(const Grid& grid, std::size_t z, double* out) {
  grid.fill_plane(z, out);
  if (grid.is_face(z)) return;
  const std::size_t width = grid.width;
  const std::size_t plane = grid.plane_points();
  std::vector<double> in(3 * plane);
  for (std::size_t step = 0; step < 3; ++step) grid.fill_plane(z - 1 + step, &in[step * plane]);
  for (std::size_t y = 1; y + 1 < grid.height; ++y) {
    for (std::size_t x = 1; x + 1 < width; ++x) {
      const std::size_t at = plane + y * width + x;
      const double neighbours = in[at - 1] + in[at + 1] + in[at - width] + in[at + width] +
                                in[at - plane] + in[at + plane];
      out[y * width + x] = kCentreWeight * in[at] + kNeighbourWeight * neighbours;
    }
  }
}

}  // namespace

// The values are whole numbers, so that every order of adding them gives the same bits.
void Grid::fill_plane(std::size_t z, double* values) const {
  constexpr std::uint32_t kGoldenRatio = 0x9e3779b9;
  auto state = static_cast<std::uint32_t>(mix(z));
  for (std::size_t at = 0; at < plane_points(); ++at) {
    values[at] = static_cast<std::int32_t>(state ^ (state >> 15));
    state += kGoldenRatio;
  }
}

void Grid::prepare() {
  reference.prepare(depth, plane_bytes(), [this](std::size_t z, std::byte* plane) {
    sweep_serially(*this, z, reinterpret_cast<double*>(plane));
  });
}

std::unique_ptr<Passes> start_passes(const Stage& stage, const Grid& grid) {
  return std::make_unique<SweepPasses>(stage, grid);
}

}  // namespace numagauge::stencil
