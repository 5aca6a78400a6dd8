// Counts what a pass costs in shared cache lines, on machines of up to 256 cores. One thread steps
// the workers in turn, and a model of the caches watches every operation on a Shared.
#include <bitset>
#include <iostream>
#include <unordered_map>

#include "base/random.hpp"
#include "placement/work/scheduler.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

constexpr int kMostWorkers = 256;

// A read travels unless the core holds the line, and a write unless it is the only holder.
class CacheModel {
 public:
  CacheModel() {
    current_ = this;
    shared_access_hook = [](const void* address, Access access) { current_->see(address, access); };
  }
  CacheModel(const CacheModel&) = delete;
  CacheModel& operator=(const CacheModel&) = delete;
  ~CacheModel() { shared_access_hook = nullptr; }

  void run_as(int thread) { thread_ = thread; }
  void forget_counts() {
    operations_ = 0;
    transfers_ = 0;
    for (auto& [address, line] : lines_) line.hand_offs = 0;
  }

  double operations() const { return static_cast<double>(operations_); }
  double transfers() const { return static_cast<double>(transfers_); }
  // The most writes that had to fetch any one line. They happen one after the other.
  int busiest_line() const {
    int most = 0;
    for (const auto& [address, line] : lines_) most = std::max(most, line.hand_offs);
    return most;
  }

 private:
  struct Line {
    std::bitset<kMostWorkers> holders;
    int hand_offs = 0;
  };

  void see(const void* address, Access access) {
    Line& line = lines_[reinterpret_cast<std::uintptr_t>(address) / kLineGap];
    ++operations_;
    const bool holds = line.holders.test(thread_);
    if (holds && (access == Access::read || line.holders.count() == 1)) return;
    ++transfers_;
    if (access == Access::write) {
      line.holders.reset();
      ++line.hand_offs;
    }
    line.holders.set(thread_);
  }

  static inline CacheModel* current_ = nullptr;
  int thread_ = 0;
  std::uint64_t operations_ = 0;
  std::uint64_t transfers_ = 0;
  std::unordered_map<std::uintptr_t, Line> lines_;
};

enum class Job { even_known, uneven_known, discovered };

struct PassCost {
  double operations_per_thread = 0;  // also those that the cache serves
  double transfers_per_thread = 0;
  int busiest_line = 0;
  std::uint64_t raids = 0;
};

// Whole passes, as Team and Scheduler run them: the fork, the work, its end and the join.
class SteppedMachine {
 public:
  SteppedMachine(int clusters, int cores, const std::string& schedule)
      : mapping_(on_synthetic("auto", fmt::format("pack:{} [numa] core:{} pu:1", clusters, cores))),
        seats_(mapping_.seat_all()),
        threads_(static_cast<int>(seats_.size())),
        fork_join_(threads_),
        termination_(threads_) {
    const std::size_t items = kItemsPerThread * threads_;
    const QueueSetup setup{.mapping = mapping_,
                           .seats = seats_,
                           .items = items,
                           .own_items = items_by_thread(Partition::even(items, seats_), 1)};
    dealer_ = Schedules::named("schedule", schedule).make_dealer(setup);
    queues_ = Schedules::named("schedule", schedule).make_queues(setup);
  }

  // The first two passes warm the caches, for both of the dealer's copies.
  PassCost cost_of(Job job) {
    for (int pass = 0; pass < 3; ++pass) {
      caches_.forget_counts();
      run_pass(job);
    }
    return {caches_.operations() / threads_, caches_.transfers() / threads_, caches_.busiest_line(),
            dealer_->raids().count + queues_->raids().count};
  }

 private:
  static constexpr std::size_t kItemsPerThread = 32;
  // In steps. An idle worker polls in every step.
  static constexpr int kItemTime = 8;
  static constexpr int kLeft = -1;

  void run_pass(Job job) {
    runs_.assign(kItemsPerThread * threads_, 0);
    const ForkJoin::Job nothing;
    caches_.run_as(0);
    if (job == Job::discovered) {
      termination_.count_seed();
      queues_->push_seed(0, 0);
    }
    fork_join_.fork(&nothing);
    for (int thread = 0; thread < threads_; ++thread) {
      caches_.run_as(thread);
      if (thread != 0) fork_join_.await_job(thread);
      if (job != Job::discovered) dealer_->enter_pass(thread);
    }

    std::vector<int> busy_for(threads_);
    int working = threads_;
    while (working > 0) {
      for (int thread = 0; thread < threads_; ++thread) {
        caches_.run_as(thread);
        if (busy_for[thread] == kLeft) {
          if (thread == 0) fork_join_.all_have_arrived();
        } else if (busy_for[thread] > 0) {
          --busy_for[thread];
        } else {
          busy_for[thread] =
              job == Job::discovered ? step_discovered(thread) : step_known(thread, job);
          if (busy_for[thread] != kLeft) continue;
          if (thread != 0) fork_join_.arrive(thread);
          --working;
        }
      }
    }
    caches_.run_as(0);
    EXPECT_TRUE(fork_join_.all_have_arrived());
    EXPECT_THAT(runs_, testing::Each(1));
  }

  // Each returns how long the thread is busy now, or kLeft.
  int step_known(int thread, Job job) {
    const std::optional<Units> items = dealer_->next(thread);
    if (!items) return kLeft;
    int time = 0;
    for (std::size_t item = items->begin; item < items->end; ++item) {
      ++runs_[item];
      time += time_for(item, job);
    }
    return time;
  }

  int step_discovered(int thread) {
    const std::optional<Item> item = queues_->take(thread);
    if (!item) return termination_.is_over(thread) ? kLeft : 0;
    ++runs_[*item];
    const std::vector<Item> found = found_by(*item);
    termination_.count_item(thread, found.size());
    for (const Item next : found) queues_->push(thread, next, owner_of(next));
    return time_for(*item, Job::discovered);
  }

  // Each slice is a tree in which an item finds four more, and the slices' roots form such a tree
  // too. So a thread has the same work on a machine of any size.
  std::vector<Item> found_by(Item item) const {
    const std::size_t slice = item / kItemsPerThread;
    const std::size_t place = item % kItemsPerThread;
    std::vector<Item> found;
    for (std::size_t child = 1; child <= 4; ++child) {
      const std::size_t other_slice = 4 * slice + child;
      if (place == 0 && other_slice < seats_.size()) found.push_back(other_slice * kItemsPerThread);
      const std::size_t other_place = 4 * place + child;
      if (other_place < kItemsPerThread) found.push_back(slice * kItemsPerThread + other_place);
    }
    return found;
  }

  // Except in the even job, every fourth cluster's items take four times as long.
  int time_for(std::size_t item, Job job) {
    const bool slow = job != Job::even_known && seats_[owner_of(item)].cluster % 4 == 3;
    const int jitter = static_cast<int>(random_.below(3));
    return (slow ? 4 : 1) * kItemTime + jitter;
  }

  static int owner_of(std::size_t item) { return static_cast<int>(item / kItemsPerThread); }

  Mapping mapping_;
  Seating seats_;
  int threads_;
  ForkJoin fork_join_;
  Termination termination_;
  std::unique_ptr<Dealer> dealer_;
  std::unique_ptr<Queues> queues_;
  std::vector<int> runs_;
  Random random_{1};
  CacheModel caches_;
};

PassCost stepped_cost(const std::string& schedule, Job job, int clusters, int cores) {
  const PassCost cost = SteppedMachine(clusters, cores, schedule).cost_of(job);
  std::cout << fmt::format(
      "{}, job {}, {} x {}: {:.0f} operations and {:.1f} transfers a thread, {} on the busiest "
      "line\n",
      schedule, static_cast<int>(job), clusters, cores, cost.operations_per_thread,
      cost.transfers_per_thread, cost.busiest_line);
  return cost;
}

// Compares a machine of so many clusters of four cores with 256 cores in three shapes. The
// allowance is for chance, and for there being more victims to choose from.
void expect_flat_cost(const std::string& schedule, Job job, int small_clusters = 4,
                      double allowance = 1.3) {
  // Discovered work takes longer to spread over a larger machine, and idle threads poll their own
  // caches all that time.
  const double operations_allowance = job == Job::discovered ? 1.6 : allowance;
  const PassCost small = stepped_cost(schedule, job, small_clusters, 4);
  for (const auto& [clusters, cores] : {std::pair(64, 4), {16, 16}, {4, 64}}) {
    const PassCost large = stepped_cost(schedule, job, clusters, cores);
    EXPECT_LE(large.transfers_per_thread, allowance * small.transfers_per_thread);
    EXPECT_LE(large.operations_per_thread, operations_allowance * small.operations_per_thread);
    if (job == Job::even_known) {
      EXPECT_LE(large.busiest_line, 16);
    } else {
      EXPECT_GT(large.raids, 0) << "the job is meant to make clusters steal";
    }
  }
}

TEST(Scaling, EvenKnownWorkCostsAThreadNoMoreOn256Cores) {
  for (const char* schedule : {"static", "clustered", "clustered-stealing", "flat-stealing"})
    expect_flat_cost(schedule, Job::even_known);
}

TEST(Scaling, UnevenKnownWorkCostsAThreadNoMoreOn256Cores) {
  expect_flat_cost("clustered-stealing", Job::uneven_known);
  expect_flat_cost("flat-stealing", Job::uneven_known);
}

TEST(Scaling, DiscoveredWorkCostsAThreadNoMoreOn256CoresThanOn64) {
  expect_flat_cost("clustered-stealing", Job::discovered, /*small_clusters=*/16,
                   /*allowance=*/1.15);
}

// On four clusters this job needs only two raids a cluster, and on more it needs ten. An idle flat
// thief visits a new victim in every step, for as long as the work takes to spread from its seed.
TEST(Scaling, DiscoveredWorkCostsAThreadMoreThanOn16CoresOnlyAsATreeGetsDeeper) {
  expect_flat_cost("clustered-stealing", Job::discovered, /*small_clusters=*/4, /*allowance=*/1.7);
  expect_flat_cost("flat-stealing", Job::discovered, /*small_clusters=*/4, /*allowance=*/2.5);
}

TEST(Scaling, TheModelSeesAMachineWideCounter) {
  EXPECT_GT(stepped_cost("dynamic", Job::even_known, 4, 64).busiest_line, 8000);
}

}  // namespace
}  // namespace numagauge
