#include "apps/srg/growth.hpp"

#include <cmath>
#include <numeric>

#include "apps/testing.hpp"
#include "base/random.hpp"
#include "topology/testing.hpp"

namespace numagauge::srg {
namespace {

Scan scan_of(const Triple& size, VoxelType type, double slope, const auto& value_at) {
  Volume volume{{size, type, slope, 3}};
  volume.voxels = std::make_unique<std::byte[]>(volume.shape.voxels() * 8);
  with_voxel_type(type, [&](auto zero) {
    using T = decltype(zero);
    for (std::size_t at = 0; at < volume.shape.voxels(); ++at) {
      const double value = value_at(at % size[0], at / size[0] % size[1], at / size[0] / size[1]);
      reinterpret_cast<T*>(volume.voxels.get())[at] =
          static_cast<T>(std::is_signed_v<T> ? value - 60 : value);
    }
  });
  return Scan(std::move(volume));
}

struct Rig {
  Rig(const Scan& scan, const Start& start, Criterion criterion, std::size_t edge, Kernel kernel,
      Team& team, const std::string& name, std::optional<ChannelMode> staging = std::nullopt)
      : placement(Placement::parse(name, team.mapping(), WorkKind::discovered)),
        shape(edge, criterion, scan.shape().voxel_bytes()),
        blocks(scan.shape().size, edge, team.seats()),
        test(scan, start, criterion),
        reference(flood_fill(scan, start, criterion)),
        data((blocks.prepare(), Growth::data(scan, blocks, shape)), placement.pages, PageKind::base,
             team),
        growth(team, data, blocks, test, {shape, kernel, staging}, start.seed) {}

  // Throws unless the region is the reference's.
  std::uint64_t voxels() const {
    std::uint64_t count = 0;
    for (std::size_t unit = 0; unit < blocks.partition().units(); ++unit)
      count += growth.check(unit, reference);
    return count;
  }
  std::uint64_t grow(Team& team) {
    Scheduler scheduler(team, blocks.partition(), 1, placement.schedule, {}, 1);
    for (int pass = 0; pass < 2; ++pass)
      scheduler.grow(growth.begin_pass(),
                     [&](Worker& worker, Units block) { growth.run(worker, block.begin); });
    return voxels();
  }

  Placement placement;
  BlockShape shape;
  Blocks blocks;
  VoxelTest test;
  Mask reference;
  Data data;
  Growth growth;
};

TEST(Growth, MatchesTheFloodFillInNoise) {
  const Mapping mapping = on_host("16-srp");
  expect_always([&] {
    Random random(pick(0, 1000));
    const Triple size{pick(1, 70), pick(1, 20), pick(1, 20)};
    const Scan scan = scan_of(size, static_cast<VoxelType>(pick(0, 9)), pick(0, 1) == 0 ? 0.37 : -2,
                              [&](auto...) { return 120 * random.unit(); });
    const auto criterion = static_cast<Criterion>(pick(0, 1));
    const Triple seed{pick(0, size[0] - 1), pick(0, size[1] - 1), pick(0, size[2] - 1)};
    // Near the threshold of percolation, where regions wind most; one end is the seed's very value.
    const double value = scan.scaled(scan.measure(seed, criterion), criterion);
    const Range range{
        value, value + std::abs(scan.shape().slope) *
                           static_cast<double>(pick(1, criterion == Criterion::mean ? 12 : 70))};
    Team team(mapping, mapping.seat(static_cast<int>(pick(1, 17))),
              static_cast<Runtime>(pick(0, 1)));
    const std::string placement =
        Placement::names()[pick(0, Placement::names().size() - 1)] +
        (pick(0, 3) == 0 ? "+" + Schedules::names()[pick(0, Schedules::all().size() - 1)] : "");
    const auto staging =
        pick(0, 2) == 0 ? std::optional(static_cast<ChannelMode>(pick(0, 1))) : std::nullopt;
    RC_ASSERT(Rig(scan, {seed, range}, criterion, pick(2, pick(2, 64)),
                  static_cast<Kernel>(pick(0, 1)), team, placement, staging)
                  .grow(team) >= 1U);
  });
}

// Each leaves and re-enters blocks many times through corridors one voxel wide.
TEST(Growth, FollowsSpiralsAndUs) {
  constexpr std::size_t kSide = 71;
  std::vector<std::vector<bool>> spiral(kSide, std::vector<bool>(kSide));
  std::uint64_t length = 1;
  spiral[0][0] = true;
  for (int leg = 0, x = 0, y = 0; leg < static_cast<int>(kSide); ++leg) {
    for (int step = kSide - 1 - std::max(0, leg - 1) / 2 * 2; step > 0; --step, ++length) {
      (leg % 2 == 0 ? x : y) += leg % 4 < 2 ? 1 : -1;
      spiral[y][x] = true;
    }
  }
  const auto snake = [](std::size_t a, std::size_t b) {
    return a % 2 == 0 || b == (a % 4 == 1 ? kSide - 1 : 0);
  };
  const std::vector<std::pair<Scan, std::uint64_t>> shapes = [&] {
    std::vector<std::pair<Scan, std::uint64_t>> made;
    made.emplace_back(scan_of({kSide, kSide, 1}, VoxelType::u8, 1,
                              [&](auto x, auto y, auto) { return spiral[y][x] ? 1 : 0; }),
                      length);
    made.emplace_back(scan_of({1, kSide, kSide}, VoxelType::u8, 1,
                              [&](auto, auto y, auto z) { return spiral[y][z] ? 1 : 0; }),
                      length);
    made.emplace_back(
        scan_of({kSide, 2, kSide}, VoxelType::u8, 1,
                [&](auto x, auto y, auto z) { return y == 0 && snake(x, z) ? 1 : 0; }),
        36 * kSide + 35);
    return made;
  }();
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat_all(), Runtime::pthreads);
  for (const auto& [scan, expected] : shapes) {
    for (const std::size_t edge : {1, 5, 8, 16, 32, 64}) {
      for (const Kernel kernel : {Kernel::scalar, Kernel::simd}) {
        for (const char* mode : {"one-bank", "replicate", "clustered", "clustered-stealing"}) {
          EXPECT_EQ(Rig(scan, {{}, {4, 4}}, Criterion::range, edge, kernel, team, mode).grow(team),
                    expected)
              << edge << mode;
        }
      }
    }
  }
}

TEST(Growth, AWrongRegionIsInvalid) {
  const Mapping mapping = on_host("auto");
  Team team(mapping, mapping.seat(1), Runtime::pthreads);
  const Scan scan('C', {40, 40, 40});
  Rig rig(scan, {scan.body_seed(), Scan::kBodyRange}, Criterion::range, 8, Kernel::simd, team,
          "clustered");
  EXPECT_EQ(rig.grow(team), 30 * 30 * 30);
  rig.reference.flip(39, 1, 2);
  EXPECT_THAT(refusal_of<Invalid>([&] { rig.voxels(); }), HasSubstr("voxel 39,1,2"));
}

double stepped_imbalance(const std::string& mode) {
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat_all(), Runtime::pthreads);
  Scan scan('B', {256, 256, 256});
  scan.prepare();
  Rig rig(scan, {scan.body_seed(), Scan::kBodyRange}, Criterion::range, 8, Kernel::simd, team,
          mode);
  const Partition& partition = rig.blocks.partition();
  const auto queues =
      rig.placement.schedule.make_queues({mapping, team.seats(), partition.units()});
  const auto push = [&](int thread, Item item) {
    queues->push(thread, item,
                 static_cast<int>(partition.parts[partition.part_of(item)].threads.begin));
  };
  push(0, rig.growth.begin_pass());
  std::vector<std::uint64_t> items(4);
  for (int thread = 0, idle = 0; idle < 16; thread = (thread + 1) % 16) {
    const auto item = queues->take(thread);
    idle = item ? 0 : idle + 1;
    if (!item) continue;
    Worker worker{thread, thread / 4};
    rig.growth.run(worker, *item);
    ++items[worker.cluster];
    for (const Item found : worker.found) push(thread, found);
  }
  EXPECT_GT(rig.voxels(), scan.shape().voxels() / 5);
  return imbalance(items, team.seats());
}

TEST(Growth, StealingEvensOutBodyB) {
  EXPECT_NEAR(stepped_imbalance("clustered"), 1, 0.1);
  EXPECT_LT(stepped_imbalance("clustered-stealing"), 0.2);
}

TEST(Blocks, FourClustersGetQuadrants) {
  Blocks blocks({64, 64, 64}, 16, on_synthetic("16-srp").seat_all());
  blocks.prepare();
  for (std::size_t unit = 0; unit < 64; ++unit)
    EXPECT_EQ(blocks.partition().part_of(unit),
              blocks.origin(unit)[1] / 32 * 2 + blocks.origin(unit)[0] / 32);
}

TEST(Corpus, RegionsHaveTheirKnownSizes) {
  auto rows = corpus_index("volumes");
  if (rows.empty()) GTEST_SKIP() << "no corpus";
  const Mapping mapping = on_host("auto");
  Team team(mapping, mapping.seat(2), Runtime::pthreads);
  for (auto& row : rows) {
    const Scan scan(read_volume(row["path"], kGiB));
    const auto seed = split(row["seed"], ',');
    const auto range = split(row["range"], ':');
    const Start start =
        choose_start(scan, Triple{std::stoul(seed[0]), std::stoul(seed[1]), std::stoul(seed[2])},
                     Range{std::stod(range[0]), std::stod(range[1])}, Criterion::range);
    EXPECT_EQ(Rig(scan, start, Criterion::range, 16, Kernel::simd, team, "clustered").grow(team),
              std::stoul(row["region_voxels"]))
        << row["file"];
    EXPECT_GT(Rig(scan, choose_start(scan, {}, {}, Criterion::range), Criterion::range, 16,
                  Kernel::simd, team, "clustered")
                  .grow(team),
              1)
        << row["file"];
  }
}

}  // namespace
}  // namespace numagauge::srg
