// The schedules' rules, with the workers stepped one at a time.
#include "placement/work/schedule.hpp"

#include "placement/pages/census.hpp"
#include "placement/work/scheduler.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

const Schedule& schedule_named(std::string_view name) { return Schedules::named("schedule", name); }

class Stepped : public testing::Test {
 protected:
  void make(std::string_view schedule, QueueLimits limits = {}, int threads = 16) {
    seats_ = mapping_.seat(threads);
    queues_ = schedule_named(schedule).make_queues({mapping_, seats_, 1000, limits});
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
  make("waterfall");
  push(3, 15, 7);
  EXPECT_EQ(drain(15) + drain(7), 0);
  EXPECT_EQ(drain(0), 3);
}

TEST_F(Stepped, ACoreKeepsFourItemsOnceItsClusterHoldsTen) {
  make("clustered");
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
  make("clustered", {.levels = QueueLevels::cache});
  push(30, 0, 0);
  EXPECT_EQ(drain(2), 21);  // under the other cache
  EXPECT_EQ(drain(1), 5);
  EXPECT_EQ(drain(0), 4);
}

TEST_F(Stepped, ARaidTakesHalfTheExcessAndAtMostTwenty) {
  for (const auto& [waiting, taken] :
       {std::pair(10, 0), {11, 0}, {12, 1}, {31, 10}, {50, 20}, {200, 20}}) {
    make("clustered-stealing");
    push(waiting, 0, 4);
    EXPECT_EQ(queues_->take(0).has_value(), taken > 0);
    EXPECT_THAT(queues_->raids().stolen_from, ElementsAre(0, taken, 0, 0)) << waiting;
  }
}

TEST_F(Stepped, VictimsAreVisitedNearestFirst) {
  make("clustered-stealing");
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
  make("clustered-stealing", {}, 32);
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
  ASSERT_EQ(queues->blocks().size(), 20);
  for (const QueueMemory::Block& block : queues->blocks()) {
    EXPECT_EQ(Census(block.buffer.bytes()).node_at(0), mapping.node_of_cluster(block.cluster));
  }
}

TEST_F(Stepped, AFlatThiefTakesTheOlderHalf) {
  make("flat-stealing", {}, 2);
  push(10, 0, 0);
  EXPECT_EQ(queues_->take(1), 4);
  EXPECT_THAT(queues_->raids().stolen_from, ElementsAre(5, 0, 0, 0));
  EXPECT_EQ(queues_->take(0), 9);
}

// The same rules for known work, on four clusters of four cores.
class Dealt : public testing::Test {
 protected:
  // Each cluster's items are spread evenly over its cores.
  QueueSetup setup_for(const std::vector<std::size_t>& items_by_cluster) const {
    const Partition partition = Partition::with_sizes(items_by_cluster, seats_);
    return {.mapping = mapping_,
            .seats = seats_,
            .items = partition.units(),
            .own_items = items_by_thread(partition, 1)};
  }
  void start(std::string_view schedule, const std::vector<std::size_t>& items_by_cluster) {
    dealer_ = schedule_named(schedule).make_dealer(setup_for(items_by_cluster));
    for (int thread = 0; thread < 16; ++thread) dealer_->enter_pass(thread);
  }
  std::pair<std::size_t, std::size_t> next(int thread) {
    const Units items = dealer_->next(thread).value();
    return {items.begin, items.end};
  }
  std::size_t drain(int thread) {
    std::size_t count = 0;
    while (const auto items = dealer_->next(thread)) count += items->size();
    return count;
  }

  Mapping mapping_ = on_synthetic("16-srp");
  Seating seats_ = mapping_.seat_all();
  std::unique_ptr<Dealer> dealer_;
};

TEST_F(Dealt, WaterfallHandsToTheNextCore) {
  start("waterfall", {40, 40, 40, 40});
  EXPECT_THAT(next(1), testing::Pair(0, 10));
  EXPECT_THAT(next(0), testing::Pair(150, 160));
  EXPECT_EQ(drain(1), 0);
}

TEST_F(Dealt, ACoreRunsItsOwnItemsInOrderAndThenHelpsOnlyItsCluster) {
  start("clustered", {48, 48, 48, 48});
  // It keeps four beside the one that it runs, as long as two more stay for the others.
  for (const auto& own : {std::pair(0, 5), {5, 10}, {10, 11}, {11, 12}})
    EXPECT_THAT(next(0), testing::Pair(own.first, own.second));
  EXPECT_THAT(next(0), testing::Pair(19, 24));
  EXPECT_EQ(drain(0), 48 - 12 - 5);
  EXPECT_EQ(drain(4), 48);
}

TEST_F(Dealt, ARaidTakesHalfTheExcessAndAtMostTwenty) {
  for (const auto& [waiting, taken] :
       {std::pair(10, 0), {11, 0}, {12, 1}, {31, 10}, {50, 20}, {200, 20}}) {
    // Each of the victim's cores first claims five items.
    start("clustered-stealing", {0, static_cast<std::size_t>(waiting) + 20, 0, 0});
    std::size_t left = waiting + 20;
    for (int thread = 4; thread < 8; ++thread) left -= dealer_->next(thread).value().size();
    ASSERT_EQ(left, waiting);
    dealer_->next(0);
    EXPECT_THAT(dealer_->raids().stolen_from, ElementsAre(0, taken, 0, 0)) << waiting;
  }
}

TEST_F(Dealt, VictimsAreVisitedNearestFirstAndTheWholeClusterSharesTheItems) {
  start("clustered-stealing", {0, 100, 100, 100});
  dealer_->next(0);
  EXPECT_THAT(dealer_->raids().stolen_from, ElementsAre(0, 0, 20, 0));
  EXPECT_THAT(next(1), testing::Pair(145, 148));
  // Raids stop where they would leave less than the protected ten, plus the one that is rounded
  // off.
  EXPECT_EQ(drain(0), 3 * (100 - 11) - 3);
}

TEST_F(Dealt, StealingNeedsEightItemsAThread) {
  const auto cannot_steal = [&](std::string_view schedule, std::size_t per_thread) {
    return schedule_named(schedule).cannot_steal(setup_for(std::vector(4, 4 * per_thread)));
  };
  EXPECT_TRUE(cannot_steal("clustered-stealing", 7));
  EXPECT_FALSE(cannot_steal("clustered-stealing", 8));
  EXPECT_TRUE(cannot_steal("flat-stealing", 1));
  EXPECT_FALSE(cannot_steal("flat-stealing", 2));
}

}  // namespace
}  // namespace numagauge
