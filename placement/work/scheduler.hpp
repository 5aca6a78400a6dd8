// Runs work items on a Team by a schedule, and keeps count of who ran what.
//
// The method. Known work is never queued item by item: the schedule's Dealer hands out ranges, a
// thread leaves once there is none for it, and the Team's join ends the pass. Discovered work goes
// through the schedule's Queues, and Termination tells the threads when none is left anywhere.
//
// Why this is sound as a benchmark. A schedule should cost what its rules cost, and no more. So an
// idle thread polls only cache lines that nobody writes until there is news, all counting is done
// in memory of the thread's own, and whatever concerns every thread travels along a tree. A
// thread's traffic then does not grow with the machine; scaling_test.cpp counts it.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "placement/work/partition.hpp"
#include "placement/work/queues/dealer.hpp"
#include "placement/work/queues/queues.hpp"
#include "placement/work/schedule.hpp"
#include "placement/work/support/first_error.hpp"
#include "placement/work/team.hpp"
#include "placement/work/termination.hpp"

namespace numagauge {

// A work item's view of the thread that runs it.
struct Worker {
  int thread = 0;
  int cluster = 0;
  // For discovered work: units to run, queued when this item returns. The application sees to it
  // that a unit waits only once at a time.
  std::vector<Item> found = {};
  // A bit for each array that this item works on; it may clear those that it leaves alone.
  unsigned arrays = kAllArrays;
};

// Only the Team's thread 0 may call it, and the Team must outlive it.
class Scheduler {
 public:
  using Body = std::function<void(Worker&, Units)>;

  // An item is up to `grain` units of one thread's slice; discovered work needs a grain of 1.
  Scheduler(Team& team, const Partition& partition, std::size_t grain, Schedule schedule,
            const QueueLimits& limits, std::uint64_t seed);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // What one call of the body gets. Single items are the same under every schedule, which suits a
  // comparison. All that a thread has claimed at once, a run within one slice, needs fewer calls.
  enum class Portion { item, claim };

  // If the body throws, these two leave some items out and throw the same. They can be called
  // again. Known work: runs every item once. Except under a dynamic schedule, a thread runs the
  // items of one slice in ascending order until another takes the rest.
  void for_each(const Body& body, Portion portion = Portion::item);
  // Discovered work: runs the seed and all that items find, each as often as it was found.
  void grow(Item seed, const Body& body);

  // Forgets what has run so far. It takes constant time, since each thread clears its own log
  // later.
  void begin_pass() { ++orders_.pass; }
  // What ran since the last call of `begin_pass`.
  std::vector<Visit> visits() const;
  std::vector<std::uint64_t> items_by_cluster() const;
  // Since construction, or since `grow` last threw.
  Raids raids() const;
  const Schedule& schedule() const { return schedule_; }

 private:
  // One call of the body.
  struct LogEntry {
    Item first = 0;
    Item count = 0;
    unsigned arrays = 0;
  };
  struct alignas(kLineGap) Member {
    Worker worker;
    bool shares_cpu = false;
    std::vector<LogEntry> log;
    std::uint64_t log_pass = 0;  // the log is out of date unless this is the current pass
    // For OpenMP's tasks.
    std::vector<Item> nested_tasks;
    bool in_task = false;
  };

  // All that the threads must learn anew for a job. It fits one cache line, so that they start
  // after one transfer instead of following pointers through the caller's stack.
  struct alignas(kLineGap) Orders {
    std::uint64_t pass = 0;
    Portion portion = Portion::item;
    Body body;
  };

  bool leaves_it_to_openmp() const;
  Member& enter_job(int thread);
  Units units_of(Item first, Item count) const;
  void run_items(Member& member, Item first, Item count, const Body& body);
  void run_dealt_items(int thread);
  void run_queued_items(int thread, const Body& body);
  void make_queues();

  // In scheduler_openmp.cpp.
  void run_openmp_loop(const Body& body);
  void run_openmp_tasks(Item seed, const Body& body);
  void run_task(Item item, const Body* body);
  void run_guarded(Member& member, Item item, const Body& body) noexcept;

  Team& team_;
  Schedule schedule_;
  QueueSetup setup_;
  std::vector<Units> units_;  // by item
  std::vector<int> owners_;   // by item
  std::vector<Member> members_;
  std::unique_ptr<Dealer> dealer_;
  std::unique_ptr<Queues> queues_;
  std::unique_ptr<Termination> termination_;
  FirstError openmp_error_;
  Team::Job dealing_job_ = [this](int thread) { run_dealt_items(thread); };
  Orders orders_;
};

// For known work: about 32 items a thread, which is plenty for the clustered queues' thresholds.
std::size_t usual_grain(const Partition& partition);

// By thread: the numbers of the items into which its slice is cut.
std::vector<Units> items_by_thread(const Partition& partition, std::size_t grain);

// The largest deviation of a cluster's items from its share of the threads, as a fraction of that
// share.
double imbalance(const std::vector<std::uint64_t>& items_by_cluster, const Seating& seats);

}  // namespace numagauge
