#include "apps/srg/growth.hpp"

#include <cmath>

#include "apps/srg/start.hpp"
#include "apps/testing.hpp"
#include "base/random.hpp"
#include "placement/placement.hpp"
#include "topology/testing.hpp"

namespace numagauge::srg {
namespace {

using VoxelValues = std::function<double(std::size_t x, std::size_t y, std::size_t z)>;
constexpr double kIntercept = 3;

// The values of a signed type are shifted, so that some of them are negative.
Scan scan_of(const Triple& size, VoxelType type, double slope, const VoxelValues& value_at) {
  Volume volume{.shape = {size, type, slope, kIntercept}};
  volume.voxels = std::make_unique<std::byte[]>(volume.shape.bytes());
  with_voxel_type(type, [&]<typename Voxel>(Voxel /*zero*/) {
    const double shift = std::is_signed_v<Voxel> ? -60 : 0;
    auto* voxels = reinterpret_cast<Voxel*>(volume.voxels.get());
    for (std::size_t index = 0; index < volume.shape.voxels(); ++index) {
      const std::size_t row = index / size[kX];
      const double value = value_at(index % size[kX], row % size[kY], row / size[kY]);
      voxels[index] = static_cast<Voxel>(value + shift);
    }
  });
  return Scan(std::move(volume));
}

struct Choices {
  std::size_t edge = 16;
  Kernel kernel = Kernel::simd;
  Criterion criterion = Criterion::range;
  std::string placement = "clustered";
  std::optional<ChannelMode> staging = std::nullopt;
};

Blocks prepared_blocks(const Scan& scan, std::size_t edge, const Team& team) {
  Blocks blocks(scan.shape().size, edge, team.seats());
  blocks.prepare();
  return blocks;
}

// A growth with all that it stands on.
struct Rig {
  Rig(const Scan& scan, const Start& start, Team& own_team, const Choices& choices)
      : team(own_team),
        placement(Placement::parse(choices.placement, team.mapping(), WorkKind::discovered)),
        shape(choices.edge, choices.criterion, scan.shape().voxel_bytes()),
        blocks(prepared_blocks(scan, choices.edge, team)),
        test(scan, start, choices.criterion),
        reference(flood_fill(scan, start, choices.criterion)),
        data(Growth::data(scan, blocks, shape), placement.pages, PageKind::base, team),
        growth(team, data, blocks, test, {shape, choices.kernel, choices.staging}, start.seed) {}

  // Throws unless the region is the reference's.
  std::uint64_t checked_voxels() const {
    std::uint64_t voxels = 0;
    for (std::size_t unit = 0; unit < blocks.partition().units(); ++unit)
      voxels += growth.check(unit, reference);
    return voxels;
  }

  // The second pass starts on what the first has left behind.
  std::uint64_t grow_twice() {
    Scheduler scheduler(team, blocks.partition(), 1, placement.schedule, {}, 1);
    const auto run_block = [&](Worker& worker, Units block) { growth.run(worker, block.begin); };
    for (int pass = 0; pass < 2; ++pass) {
      const Item seed_block = growth.begin_pass();
      scheduler.grow(seed_block, run_block);
    }
    return checked_voxels();
  }

  Team& team;
  Placement placement;
  BlockShape shape;
  Blocks blocks;
  VoxelTest test;
  Mask reference;
  Data data;
  Growth growth;
};

Choices pick_choices() {
  const std::size_t largest_edge = pick(2, kLargestEdge);
  Choices choices{.edge = pick(2, largest_edge),
                  .kernel = pick_from<Kernel>({Kernel::scalar, Kernel::simd}),
                  .criterion = pick_from<Criterion>({Criterion::range, Criterion::mean}),
                  .placement = pick_from(Placement::names())};
  if (pick(0, 3) == 0) choices.placement += "+" + pick_from(Schedules::names());
  if (pick(0, 2) == 0)
    choices.staging = pick_from<ChannelMode>({ChannelMode::inline_copy, ChannelMode::engine});
  return choices;
}

void expect_growth_in_noise(const Mapping& mapping, Runtime runtime) {
  Random random(pick(0, 1000));
  const Triple size{pick(1, 70), pick(1, 20), pick(1, 20)};
  const auto type = static_cast<VoxelType>(pick(0, static_cast<std::size_t>(VoxelType::f64)));
  const double slope = pick_either() ? 0.37 : -2;
  const Scan scan = scan_of(size, type, slope, [&](auto...) { return 120 * random.unit(); });
  const Choices choices = pick_choices();

  // The range starts at the seed's very value, and its width is near the threshold of percolation,
  // where regions wind most.
  const Triple seed{pick(0, size[kX] - 1), pick(0, size[kY] - 1), pick(0, size[kZ] - 1)};
  const double low = scan.scaled(scan.measure(seed, choices.criterion), choices.criterion);
  const auto stored_width =
      static_cast<double>(pick(1, choices.criterion == Criterion::mean ? 12 : 70));
  const Range range{low, low + std::abs(slope) * stored_width};

  Team team(mapping, mapping.seat(static_cast<int>(pick(1, 17))), runtime);
  const std::uint64_t voxels = Rig(scan, {seed, range}, team, choices).grow_twice();
  RC_ASSERT(voxels >= 1U);
}

TEST(Growth, MatchesTheFloodFillInNoise) {
  const Mapping mapping = on_host("16-srp");
  expect_always([&] { expect_growth_in_noise(mapping, Runtime::pthreads); });
}

// A test of its own, since ThreadSanitizer cannot see into OpenMP's runtime.
TEST(Growth, MatchesTheFloodFillInNoiseOnOpenMp) {
  const Mapping mapping = on_host("16-srp");
  expect_always([&] { expect_growth_in_noise(mapping, Runtime::openmp); });
}

constexpr std::size_t kMazeSide = 71;

struct Maze {
  std::vector<std::vector<bool>> open{kMazeSide, std::vector<bool>(kMazeSide)};
  std::uint64_t length = 0;

  void dig(std::size_t row, std::size_t column) {
    open[row][column] = true;
    ++length;
  }
};

Maze spiral() {
  constexpr std::array<std::array<int, 2>, 4> kTurns{{{0, 1}, {1, 0}, {0, -1}, {-1, 0}}};
  Maze maze;
  maze.dig(0, 0);
  int row = 0;
  int column = 0;
  for (int leg = 0; leg < static_cast<int>(kMazeSide); ++leg) {
    // After the first three, every other leg is two voxels shorter.
    const int steps = static_cast<int>(kMazeSide) - 1 - std::max(0, leg - 1) / 2 * 2;
    for (int step = 0; step < steps; ++step) {
      row += kTurns[leg % 4][0];
      column += kTurns[leg % 4][1];
      maze.dig(row, column);
    }
  }
  return maze;
}

// Every other row is open, and they are joined at alternate ends.
Maze snake() {
  Maze maze;
  for (std::size_t row = 0; row < kMazeSide; row += 2) {
    for (std::size_t column = 0; column < kMazeSide; ++column) maze.dig(row, column);
    if (row + 1 < kMazeSide) maze.dig(row + 1, row % 4 == 0 ? kMazeSide - 1 : 0);
  }
  return maze;
}

void expect_to_fill(const Maze& maze, const Triple& size, const VoxelValues& is_open) {
  const Scan scan = scan_of(size, VoxelType::u8, 1, is_open);
  const Start start{.seed = {0, 0, 0}, .range = {kIntercept + 1, kIntercept + 1}};
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat_all(), Runtime::pthreads);
  for (const std::size_t edge : {1, 5, 8, 16, 32, 64}) {
    for (const Kernel kernel : {Kernel::scalar, Kernel::simd}) {
      for (const std::string& schedule : Schedules::names()) {
        Rig rig(scan, start, team,
                {.edge = edge, .kernel = kernel, .placement = "clustered+" + schedule});
        EXPECT_EQ(rig.grow_twice(), maze.length) << "edge " << edge << ", " << schedule;
      }
    }
  }
}

// Each leaves and re-enters blocks many times, through corridors that are one voxel wide.
TEST(Growth, FollowsSpiralsAndSnakes) {
  const Maze coil = spiral();
  expect_to_fill(coil, {kMazeSide, kMazeSide, 1},
                 [&](auto x, auto y, auto /*z*/) { return coil.open[y][x]; });
  expect_to_fill(coil, {1, kMazeSide, kMazeSide},
                 [&](auto /*x*/, auto y, auto z) { return coil.open[y][z]; });
  const Maze bends = snake();
  expect_to_fill(bends, {kMazeSide, 2, kMazeSide},
                 [&](auto x, auto y, auto z) { return y == 0 && bends.open[x][z]; });
}

TEST(Growth, FindsTheCubeAndNamesAWrongVoxel) {
  const Mapping mapping = on_host("auto");
  Team team(mapping, mapping.seat(1), Runtime::pthreads);
  const Scan scan('C', {40, 40, 40});
  Rig rig(scan, {scan.body_seed(), Scan::kBodyRange}, team, {.edge = 8});
  EXPECT_EQ(rig.grow_twice(), 30 * 30 * 30);
  rig.reference.flip(39, 1, 2);
  EXPECT_THAT(refusal_of<Invalid>([&] { rig.checked_voxels(); }), HasSubstr("voxel 39,1,2"));
}

// One thread plays all workers in turn, so the result does not depend on timing.
double stepped_imbalance(const std::string& placement) {
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat_all(), Runtime::pthreads);
  Scan scan('B', {256, 256, 256});
  scan.prepare();
  Rig rig(scan, {scan.body_seed(), Scan::kBodyRange}, team, {.edge = 8, .placement = placement});
  const Partition& partition = rig.blocks.partition();
  const auto queues =
      rig.placement.schedule.make_queues({mapping, team.seats(), partition.units()});
  const auto push = [&](int thread, Item item) {
    const Part& home = partition.parts[partition.part_of(item)];
    queues->push(thread, item, static_cast<int>(home.threads.begin));
  };

  push(0, rig.growth.begin_pass());
  std::vector<std::uint64_t> items_by_cluster(mapping.clusters());
  int idle_in_a_row = 0;
  for (int thread = 0; idle_in_a_row < team.size(); thread = (thread + 1) % team.size()) {
    const std::optional<Item> item = queues->take(thread);
    idle_in_a_row = item ? 0 : idle_in_a_row + 1;
    if (!item) continue;
    Worker worker{.thread = thread, .cluster = team.seats()[thread].cluster};
    rig.growth.run(worker, *item);
    ++items_by_cluster[worker.cluster];
    for (const Item found : worker.found) push(thread, found);
  }
  EXPECT_GT(rig.checked_voxels(), scan.shape().voxels() / 5);
  return imbalance(items_by_cluster, team.seats());
}

TEST(Growth, StealingEvensOutBodyB) {
  EXPECT_NEAR(stepped_imbalance("clustered"), 1, 0.1);
  EXPECT_LT(stepped_imbalance("clustered-stealing"), 0.2);
}

TEST(Corpus, RegionsHaveTheirKnownSizes) {
  auto rows = corpus_index("volumes");
  if (rows.empty()) GTEST_SKIP() << "no corpus";
  const Mapping mapping = on_host("auto");
  Team team(mapping, mapping.seat(2), Runtime::pthreads);
  for (auto& row : rows) {
    SCOPED_TRACE(row["file"]);
    const Scan scan(read_volume(row["path"], kGiB));
    const std::vector<std::string> seed = split(row["seed"], ',');
    const std::vector<std::string> range = split(row["range"], ':');
    const Start given =
        choose_start(scan, Triple{std::stoul(seed[kX]), std::stoul(seed[kY]), std::stoul(seed[kZ])},
                     Range{std::stod(range[0]), std::stod(range[1])}, Criterion::range);
    EXPECT_EQ(Rig(scan, given, team, {}).grow_twice(), std::stoul(row["region_voxels"]));
    const Start chosen = choose_start(scan, std::nullopt, std::nullopt, Criterion::range);
    EXPECT_GT(Rig(scan, chosen, team, {}).grow_twice(), 1);
  }
}

}  // namespace
}  // namespace numagauge::srg
