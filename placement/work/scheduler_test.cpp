#include "placement/work/scheduler.hpp"

#include "base/random.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

using Portion = Scheduler::Portion;

// Plain counters: if two runs of one item were not ordered, ThreadSanitizer would say so.
void run_seeded(Team& team, const Schedule& schedule, std::uint64_t seed) {
  SCOPED_TRACE(fmt::format("{}, seed {}", schedule.name, seed));
  Random random(seed);
  const std::size_t units = 1 + random.below(300);
  const QueueLimits limits{.private_items = random.below(5),
                           .share_length = random.below(11),
                           .steal_limit = 1 + random.below(20),
                           .protected_length = random.below(11),
                           .levels = static_cast<QueueLevels>(random.below(2))};
  const bool seed_finds_all = random.below(5) == 0;
  std::vector<std::vector<Item>> children(units);
  for (Item unit = 1; unit < units; ++unit)
    children[seed_finds_all ? 0 : random.below(unit)].push_back(unit);
  // Parts of any size, even none, give thieves something to do.
  std::vector<std::size_t> sizes(empty_parts(team.seats()).size());
  for (std::size_t unit = 0; unit < units; ++unit)
    ++sizes[random.below(1 + random.below(sizes.size()))];
  const Partition partition = Partition::with_sizes(sizes, team.seats());

  std::vector<int> runs(units);
  int passes = 0;
  Scheduler growing(team, partition, 1, schedule, limits, seed);
  Scheduler dealing(team, partition, 1 + random.below(4), schedule, limits, seed);
  for (int round = 0; round < 2; ++round) {
    growing.begin_pass();
    growing.grow(0, [&](Worker& worker, Units item) {
      ++runs[item.begin];
      worker.found = children[item.begin];
    });
    ++passes;
    ASSERT_EQ(runs, std::vector<int>(units, passes)) << "discovered work";
    ASSERT_EQ(growing.visits().size(), units);
  }
  // The third pass is the first on a copy of the dealer's state that has been used and restored.
  for (int round = 0; round < 3; ++round) {
    const auto count_run = [&](Worker& /*worker*/, Units item) {
      for (std::size_t unit = item.begin; unit < item.end; ++unit) ++runs[unit];
    };
    dealing.for_each(count_run, random.below(2) == 0 ? Portion::item : Portion::claim);
    ++passes;
    ASSERT_EQ(runs, std::vector<int>(units, passes)) << "known work";
  }
}

void expect_to_survive_an_exception(Team& team, const Schedule& schedule) {
  SCOPED_TRACE(schedule.name);
  constexpr Item kUnits = 256;
  Scheduler scheduler(team, Partition::even(kUnits, team.seats()), 1, schedule, {}, 1);
  bool throws = true;
  const Scheduler::Body body = [&](Worker& worker, Units item) {
    if (throws && item.begin == 40) throw Invalid("no");
    if (item.begin != 0) return;
    for (Item unit = 1; unit < kUnits; ++unit) worker.found.push_back(unit);
  };
  EXPECT_THROW(scheduler.for_each(body), Invalid);
  EXPECT_THROW(scheduler.grow(0, body), Invalid);

  throws = false;
  scheduler.begin_pass();
  EXPECT_THAT(scheduler.visits(), testing::IsEmpty());
  scheduler.for_each(body);
  scheduler.for_each(body);
  scheduler.grow(0, body);
  EXPECT_EQ(scheduler.visits().size(), 3 * kUnits);
}

void expect_each_item_once(Runtime runtime, std::uint64_t seeds) {
  const Mapping mapping = on_host("16-srp");
  const std::vector<Schedule>& schedules = Schedules::all();
  // Fewer threads than clusters leave some of those empty, and really race on a small host.
  const std::vector<int> team_sizes{16, 2, 7, 4};
  std::uint64_t seed = 0;
  for (const int threads : team_sizes) {
    Team team(mapping, mapping.seat(threads), runtime);
    for (std::uint64_t run = 0; run < seeds / team_sizes.size(); ++run, ++seed) {
      run_seeded(team, schedules[seed % schedules.size()], seed);
      if (testing::Test::HasFailure()) return;
    }
    for (const Schedule& schedule : schedules) expect_to_survive_an_exception(team, schedule);
  }
}

TEST(Scheduler, RunsEachItemOnceOnPthreads) { expect_each_item_once(Runtime::pthreads, 1000); }
TEST(Scheduler, RunsEachItemOnceOnOpenMp) { expect_each_item_once(Runtime::openmp, 1000); }

TEST(Scheduler, AClaimIsOneCallAndStillCountsAsItsItems) {
  const Mapping mapping = on_host("auto");
  Team team(mapping, mapping.seat(1), Runtime::pthreads);
  Scheduler scheduler(team, Partition::even(23, team.seats()), 2,
                      Schedules::named("schedule", "clustered"), {}, 1);
  std::vector<std::size_t> ends;
  scheduler.for_each([&](Worker& /*worker*/, Units units) { ends.push_back(units.end); },
                     Portion::claim);
  EXPECT_THAT(ends, ElementsAre(10, 20, 22, 23));
  EXPECT_EQ(scheduler.visits().at(1).units.size(), 10);
  EXPECT_THAT(scheduler.items_by_cluster(), testing::Contains(12));
}

TEST(Scheduler, ALongChainOfOpenMpTasksNeedsNoDeepStack) {
  const Mapping mapping = on_host("auto");
  Team team(mapping, mapping.seat(1), Runtime::openmp);
  constexpr Item kUnits = 400'000;
  Scheduler scheduler(team, Partition::even(kUnits, team.seats()), 1,
                      Schedules::named("schedule", "dynamic"), {}, 1);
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

}  // namespace
}  // namespace numagauge
