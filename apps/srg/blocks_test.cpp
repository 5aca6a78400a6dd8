#include "apps/srg/blocks.hpp"

#include "topology/testing.hpp"

namespace numagauge::srg {
namespace {

TEST(Blocks, FourClustersGetQuadrants) {
  Blocks blocks({64, 64, 64}, 16, on_synthetic("16-srp").seat_all());
  blocks.prepare();
  ASSERT_EQ(blocks.partition().units(), 64);
  for (std::size_t unit = 0; unit < 64; ++unit) {
    const Triple origin = blocks.origin(unit);
    const std::size_t quadrant = origin[kY] / 32 * 2 + origin[kX] / 32;
    EXPECT_EQ(blocks.partition().part_of(unit), quadrant);
  }
}

}  // namespace
}  // namespace numagauge::srg
