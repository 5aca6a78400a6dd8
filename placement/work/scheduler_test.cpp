#include "placement/work/scheduler.hpp"

#include <numeric>

#include "base/random.hpp"
#include "placement/pages/census.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

const Schedule& schedule_named(std::string_view name) { return Schedules::named("schedule", name); }

// Plain counters: if two runs of one item were not ordered, ThreadSanitizer would say so.
void run_seeded(Team& team, std::uint64_t seed) {
  Random random(seed);
  const std::size_t units = 1 + random.below(300);
  const Schedule& schedule = Schedules::all()[seed % Schedules::all().size()];
  const QueueLimits limits{random.below(5), random.below(11), 1 + random.below(20),
                           random.below(11), static_cast<QueueLevels>(random.below(2))};
  std::vector<std::vector<Item>> children(units);
  for (Item unit = 1; unit < units; ++unit)
    children[random.below(seed % 5 == 0 ? 1 : unit)].push_back(unit);
  const Partition partition = Partition::even(units, team.seats());

  std::vector<int> runs(units);
  Scheduler growing(team, partition, 1, schedule, limits, seed);
  growing.grow(0, [&](Worker& worker, Units item) {
    ++runs[item.begin];
    worker.found = children[item.begin];
  });
  ASSERT_EQ(runs, std::vector<int>(units, 1)) << "discovered work, seed " << seed;
  ASSERT_EQ(growing.visits().size(), units);

  Scheduler(team, partition, 1 + random.below(4), schedule, limits, seed)
      .for_each([&](Worker& /*worker*/, Units item) {
        for (std::size_t unit = item.begin; unit < item.end; ++unit) ++runs[unit];
      });
  ASSERT_EQ(runs, std::vector<int>(units, 2)) << "known work, seed " << seed;
}

void expect_each_item_once(Runtime runtime, std::uint64_t seeds) {
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat_all(), runtime);
  for (std::uint64_t seed = 0; seed < seeds && !testing::Test::HasFailure(); ++seed)
    run_seeded(team, seed);

  for (const Schedule& schedule : Schedules::all()) {
    Scheduler scheduler(team, Partition::even(64, team.seats()), 1, schedule, {}, 1);
    EXPECT_THROW(scheduler.for_each([](Worker& /*worker*/, Units item) {
      if (item.begin == 40) throw Invalid("no");
    }),
                 Invalid);
  }
}

TEST(Scheduler, RunsEachItemOnceOnPthreads) { expect_each_item_once(Runtime::pthreads, 1000); }
TEST(Scheduler, RunsEachItemOnceOnOpenMp) { expect_each_item_once(Runtime::openmp, 1000); }

TEST(Scheduler, ALongChainOfOpenMpTasksNeedsNoDeepStack) {
  const Mapping mapping = on_host("auto");
  Team team(mapping, mapping.seat(1), Runtime::openmp);
  constexpr Item kUnits = 400'000;
  Scheduler scheduler(team, Partition::even(kUnits, team.seats()), 1, schedule_named("dynamic"), {},
                      1);
  scheduler.grow(0, [&](Worker& worker, Units item) {
    // The first thousand fill the runtime's queue, and the chain hangs from the last of them.
    for (Item leaf = 1; item.begin == 0 && leaf <= 1000; ++leaf) worker.found.push_back(leaf);
    if (item.begin >= 1000 && item.begin + 1 < kUnits) worker.found.push_back(item.begin + 1);
  });
  EXPECT_THAT(scheduler.items_by_cluster(), testing::Contains(kUnits));
}

TEST(Scheduler, ImbalanceIsRelativeToTheShareOfThreads) {
  const Mapping mapping = on_synthetic("16-srp");
  EXPECT_DOUBLE_EQ(imbalance({50, 0, 50, 0}, mapping.seat_all()), 1);
  EXPECT_DOUBLE_EQ(imbalance({20, 20, 10, 10}, mapping.seat(6)), 0);
}

class Stepped : public testing::Test {
 protected:
  void make(const Schedule& schedule, QueueLimits limits = {}, int threads = 16) {
    seats_ = mapping_.seat(threads);
    queues_ = schedule.make_queues({mapping_, seats_, 1000, limits});
  }
  void push(int count, int thread, int owner) {
    for (int index = 0; index < count; ++index) queues_->push(thread, next_++, owner);
  }
  int drain(int thread) {
    int count = 0;
    while (queues_->take(thread)) ++count;
    return count;
  }

  Mapping mapping_ = on_synthetic("16-srp");
  Seating seats_;
  std::unique_ptr<Queues> queues_;
  Item next_ = 0;
};

TEST_F(Stepped, WaterfallHandsToTheNextCore) {
  make(schedule_named("waterfall"));
  push(3, 15, 7);
  EXPECT_EQ(drain(15) + drain(7), 0);
  EXPECT_EQ(drain(0), 3);
}

TEST_F(Stepped, ACoreKeepsFourItemsOnceItsClusterHoldsTen) {
  make(schedule_named("clustered"));
  push(10, 0, 1);
  EXPECT_EQ(drain(1), 10);
  push(20, 0, 1);
  EXPECT_EQ(drain(4), 0);
  EXPECT_EQ(drain(1), 16);
  EXPECT_EQ(drain(0), 4);
  push(20, 4, 0);  // found by another cluster
  EXPECT_EQ(drain(1), 20);
}

TEST_F(Stepped, TheCacheLevelLiesBetweenCoreAndCluster) {
  mapping_ = on_synthetic("16-srp", "pack:4 [numa] l3:2(size=8MB) core:2 pu:1");
  make(schedule_named("clustered"), {.levels = QueueLevels::cache});
  push(30, 0, 0);
  EXPECT_EQ(drain(2), 21);  // under the other cache
  EXPECT_EQ(drain(1), 5);
  EXPECT_EQ(drain(0), 4);
}

TEST_F(Stepped, ARaidTakesHalfTheExcessAndAtMostTwenty) {
  for (const auto& [waiting, taken] :
       {std::pair(10, 0), {11, 0}, {12, 1}, {31, 10}, {50, 20}, {200, 20}}) {
    make(schedule_named("clustered-stealing"));
    push(waiting, 0, 4);
    EXPECT_EQ(queues_->take(0).has_value(), taken > 0);
    EXPECT_THAT(queues_->raids().stolen_from, ElementsAre(0, taken, 0, 0)) << waiting;
  }
}

TEST_F(Stepped, VictimsAreVisitedNearestFirst) {
  make(schedule_named("clustered-stealing"));
  for (const int owner : {4, 8, 12}) push(12, 0, owner);
  for (const auto& expected :
       {std::vector<std::uint64_t>{0, 0, 1, 0}, {0, 1, 1, 0}, {0, 1, 1, 1}}) {
    ASSERT_TRUE(queues_->take(0));
    EXPECT_EQ(queues_->raids().stolen_from, expected);
  }
  EXPECT_FALSE(queues_->take(0));
  EXPECT_EQ(queues_->raids().count, 3);
}

TEST_F(Stepped, ThresholdsScaleWithAClustersThreads) {
  make(schedule_named("clustered-stealing"), {}, 32);
  push(21, 0, 8);
  EXPECT_FALSE(queues_->take(0));
  push(200, 0, 8);
  EXPECT_TRUE(queues_->take(0));
  EXPECT_EQ(queues_->raids().stolen_from[1], 40);
}

TEST(Queues, LiveOnTheirClustersBank) {
  const Mapping mapping = on_host("16-srp");
  const Seating seats = mapping.seat_all();
  const auto queues = schedule_named("clustered-stealing").make_queues({mapping, seats, 100});
  ASSERT_EQ(queues->rings().size(), 20);
  for (const auto& [ring, cluster] : queues->rings()) {
    EXPECT_EQ(Census({reinterpret_cast<std::byte*>(ring), sizeof(Ring)}).node_at(0),
              mapping.node_of_cluster(cluster));
  }
}

}  // namespace
}  // namespace numagauge
