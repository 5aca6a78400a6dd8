#include "launch/advise/watch.hpp"

#include "base/testing.hpp"

namespace numagauge {
namespace {

using ByNode = std::map<int, double>;

WatchSample seen(const ByNode& threads, const ByNode& bytes) {
  return {1, threads, MemorySample{bytes}};
}
const WatchSample kSerial = seen({{0, 1}}, {{0, 1000}});
const WatchSample kParallel = seen({{0, 2}, {1, 2}}, {{0, 450}, {1, 450}});

TEST(SteadyPart, IsTheParallelOneHoweverLongAndLargeTheSerialOnes) {
  const WatchSample still_moving = seen({{0, 2}, {1, 2}}, {{0, 900}});
  const WatchSample freeing = seen({{0, 2}, {1, 2}}, {{0, 100}});
  const auto steady = steady_part(
      {kSerial, kSerial, kSerial, kSerial, still_moving, kParallel, kParallel, freeing, kSerial},
      2);
  EXPECT_EQ(steady->busy_by_node, kParallel.busy_by_node);
  EXPECT_EQ(steady->memory->bytes_by_node, kParallel.memory->bytes_by_node);
}

TEST(SteadyPart, IsLeftOutWhereTheSamplesMayHaveMissedIt) {
  EXPECT_TRUE(steady_part({kSerial, kSerial, kSerial}, 1));
  EXPECT_FALSE(steady_part({kSerial, kSerial, kSerial}, 1.5));
  EXPECT_FALSE(steady_part({kSerial, kSerial, kParallel}, 1));
  EXPECT_FALSE(steady_part({kParallel}, 4));
  const WatchSample threads_only{1, kParallel.busy_by_node};
  EXPECT_FALSE(steady_part({kParallel, threads_only, threads_only}, 4)->memory);
}

TEST(MemorySample, CountsFilesAndSharedMemoryOnceOverAllRanks) {
  const std::string shared =
      "7f00 default file=/data/a\\040b mapped=100 mapmax=5 N0=100 kernelpagesize_kB=4\n"
      "7f10 default file=/dev/zero\\040(deleted) dirty=2 mapmax=2 N8=2 kernelpagesize_kB=2048\n"
      "7f20 default\n";
  const MemorySample sample =
      MemorySample::parse({shared + "7f30 bind:0 anon=10 dirty=10 N0=10 kernelpagesize_kB=4",
                           shared + "7f30 bind:8 anon=30 dirty=30 N8=30 kernelpagesize_kB=4"});
  EXPECT_EQ(sample.bytes_by_node, (ByNode{{0, 110 * 4096}, {8, 30 * 4096 + 4 * kMiB}}));
  EXPECT_EQ(sample.private_bytes, 40 * 4096);
  EXPECT_EQ(sample.bytes_by_file.at("/data/a b"), 100 * 4096);
}

}  // namespace
}  // namespace numagauge
