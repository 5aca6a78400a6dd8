#include "placement/work/team.hpp"

#include "topology/affinity.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

void expect_pinned(Runtime runtime) {
  const Mapping mapping = on_host("16-srp");
  const std::vector<int> before = thread_cpus();
  {
    Team team(mapping, mapping.seat_all(), runtime);
    team.run(
        [&](int thread) { EXPECT_THAT(thread_cpus(), ElementsAre(team.seats()[thread].cpu)); });
    team.check_seats();
    EXPECT_THROW(team.run([](int thread) {
      if (thread == 5) throw Skipped("no");
    }),
                 Skipped);
    if (before.size() > 1) {
      team.run([&](int thread) {
        if (thread == 3) bind_thread({before[team.seats()[3].cpu == before[0] ? 1 : 0]});
      });
      EXPECT_THAT(refusal_of<Invalid>([&] { team.check_seats(); }),
                  HasSubstr("thread 3 was pinned"));
    }
  }
  EXPECT_EQ(thread_cpus(), before);
}

TEST(Team, PinsPthreads) { expect_pinned(Runtime::pthreads); }

TEST(Team, PinsOpenMp) { expect_pinned(Runtime::openmp); }

TEST(Team, OnlyThreadsThatShareACpuYield) {
  const Mapping mapping = on_host("auto");
  const Seat seat = mapping.seat(1).front();
  EXPECT_FALSE(CpuClaim::thread_is_alone());
  {
    const Team alone(mapping, {seat}, Runtime::pthreads);
    EXPECT_TRUE(CpuClaim::thread_is_alone());
    const CpuClaim engine(seat.cpu);
    EXPECT_FALSE(CpuClaim::thread_is_alone());
  }
  EXPECT_FALSE(CpuClaim::thread_is_alone());
  Team crowded(mapping, {seat, seat}, Runtime::pthreads);
  crowded.run([](int /*thread*/) { EXPECT_FALSE(CpuClaim::thread_is_alone()); });
}

// Plain counters: ThreadSanitizer would see a fork or a join that did not order them.
TEST(Team, EveryThreadRunsEachJobOnceWhateverTheShapeOfTheTree) {
  const Mapping mapping = on_host("auto");
  for (const int threads : {1, 2, 5, 6, 17, 21, 70}) {
    Team team(mapping, mapping.seat(threads), Runtime::pthreads);
    std::vector<int> runs(threads);
    for (int job = 1; job <= 20; ++job) {
      team.run([&](int thread) { ++runs[thread]; });
      ASSERT_EQ(runs, std::vector<int>(threads, job));
    }
  }
}

}  // namespace
}  // namespace numagauge
