#include "microbench/support/wakeup.hpp"

#include "topology/testing.hpp"

namespace numagauge {
namespace {

// Plain data on both sides of the barrier, so that ThreadSanitizer checks its ordering too.
void expect_no_early_pass(SyncDesign design, Runtime runtime) {
  const Mapping mapping = on_host("16-srp");
  for (const int threads : {1, 2, 7, 16}) {
    Team team(mapping, mapping.seat(threads), runtime);
    const auto barrier = Barrier::make(team, design);
    std::vector<int> rounds(threads);
    team.run([&](int thread) {
      for (int round = 1; round <= 100; ++round) {
        rounds[thread] = round;
        barrier->wait(thread);
        EXPECT_EQ(std::count(rounds.begin(), rounds.end(), round), threads)
            << kSyncDesignNames(design);
        barrier->wait(thread);
      }
    });
  }
}

TEST(Barriers, LetNoThreadPassEarly) {
  for (const SyncDesign design :
       {SyncDesign::locked, SyncDesign::client_server, SyncDesign::tree, SyncDesign::pthread})
    expect_no_early_pass(design, Runtime::pthreads);
}

TEST(Barriers, NorDoesOpenMp) { expect_no_early_pass(SyncDesign::openmp, Runtime::openmp); }

}  // namespace
}  // namespace numagauge
