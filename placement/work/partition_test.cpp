#include "placement/work/partition.hpp"

#include "topology/testing.hpp"

namespace numagauge {
namespace {

TEST(Partition, PartsFollowEachClustersShareOfThreads) {
  const Partition partition = Partition::even(60, on_synthetic("16-srp").seat(6));
  std::vector<std::size_t> sizes;
  for (const Part& part : partition.parts) sizes.push_back(part.units.size());
  EXPECT_THAT(sizes, ElementsAre(20, 20, 10, 10));
  EXPECT_EQ(partition.part_of(40), 2);
}

TEST(Partition, AGrainYieldsUntilThereIsSomethingToSteal) {
  const Seating seats = on_synthetic("16-srp").seat_all();
  EXPECT_EQ(stealable_grain(Partition::even(1'000'000, seats), 256), 256);
  EXPECT_EQ(stealable_grain(Partition::even(16 * 120, seats), 256), 10);
  EXPECT_EQ(stealable_grain(Partition::even(3, seats), 256), 1);
}

}  // namespace
}  // namespace numagauge
