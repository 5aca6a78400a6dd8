#include "harness/counters/perf_counts.hpp"

#include <linux/perf_event.h>

#include <atomic>
#include <cmath>
#include <optional>
#include <thread>

#include "base/process.hpp"
#include "base/testing.hpp"
#include "harness/run/child_process.hpp"
#include "placement/pages/buffer.hpp"

namespace numagauge {
namespace {

// Page faults stand in for the events: the kernel counts them exactly, and on any machine.
class CountingFaults : public testing::Test {
 protected:
  static constexpr int kPages = 4000;
  // Starting a thread or a process takes some faults of its own, most of them under a sanitizer.
  static constexpr int kSlack = kPages / 2;

  void SetUp() override {
    try {
      counts_.emplace(PerfEvents{.type = PERF_TYPE_SOFTWARE,
                                 .local = {PERF_COUNT_SW_PAGE_FAULTS},
                                 .remote = {PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS}});
    } catch (const PerfRefusal& refusal) {
      GTEST_SKIP() << "this host refuses perf_event_open: " << refusal.what();
    }
  }

  static void fault_pages() {
    const Buffer buffer(kPages * base_page_size(), PageKind::base);
    touch(buffer.bytes());
  }

  std::optional<PerfCounts> counts_;
};

TEST_F(CountingFaults, OnlyWhatLiesBetweenStartAndStopCounts) {
  for (int round = 0; round < 2; ++round) {
    std::thread(fault_pages).join();
    counts_->start();
    std::thread(fault_pages).join();
    const PerfTotals totals = counts_->stop();
    EXPECT_NEAR(totals.local, kPages + kSlack / 2.0, kSlack / 2.0);
    EXPECT_NEAR(totals.remote, 2 * totals.local, 10);
    EXPECT_GT(totals.cpu_seconds, 0);
  }
}

// A Team is started before the counters are, and ends after them.
TEST_F(CountingFaults, AThreadThatIsAlreadyRunningCounts) {
  std::atomic<int> step = 0;
  std::thread worker([&] {
    step.wait(0);
    fault_pages();
    step = 2;
    step.notify_all();
    step.wait(2);
  });
  counts_->start();
  step = 1;
  step.notify_all();
  step.wait(1);
  const PerfTotals totals = counts_->stop();
  step = 3;
  step.notify_all();
  worker.join();
  EXPECT_NEAR(totals.local, kPages + kSlack / 2.0, kSlack / 2.0);
}

// The placement autonuma measures in a fresh process.
TEST_F(CountingFaults, AForkedProcessCanCountItself) {
  const std::string faults = run_in_child_process([&] {
    counts_->start();
    fault_pages();
    return std::to_string(counts_->stop().local);
  });
  EXPECT_NEAR(to_number(faults).value(), kPages + kSlack / 2.0, kSlack / 2.0);
}

TEST_F(CountingFaults, AnotherProgramAndItsChildrenCount) {
  const auto faults_of = [&](const std::string& script) {
    counts_->start();
    Process({"/bin/sh", "-c", script}, {}).wait();
    return counts_->stop().local;
  };
  const double alone = faults_of(":");
  EXPECT_GT(alone, 0);
  EXPECT_GT(faults_of("for child in 1 2 3 4 5 6 7 8; do /bin/sh -c :; done"), 4 * alone);
}

TEST(PerfCounts, HardwareEventsCount) {
  constexpr int kSteps = 10'000'000;
  std::optional<PerfCounts> counts;
  try {
    counts.emplace(PerfEvents{.type = PERF_TYPE_HARDWARE, .local = {PERF_COUNT_HW_INSTRUCTIONS}});
  } catch (const PerfRefusal& refusal) {
    GTEST_SKIP() << "this host has no hardware counters for us: " << refusal.what();
  }
  counts->start();
  volatile int last_step = 0;
  for (int step = 0; step < kSteps; ++step) last_step = step;
  const double instructions = counts->stop().local;
  // A hybrid processor counts on one kind of its cores only.
  if (std::isnan(instructions)) GTEST_SKIP() << "this host had no counter free";
  EXPECT_GT(instructions, last_step);
}

}  // namespace
}  // namespace numagauge
