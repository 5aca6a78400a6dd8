// Runs work items on a Team by a schedule, and keeps count of who ran what.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "placement/work/partition.hpp"
#include "placement/work/queues/queues.hpp"
#include "placement/work/schedule.hpp"
#include "placement/work/team.hpp"

namespace numagauge {

// A work item's view of the thread that runs it.
struct Worker {
  int thread = 0;
  int cluster = 0;
  // For discovered work: units to run, queued when this item returns. The application sees to it
  // that a unit waits only once at a time.
  std::vector<Item> found = {};
  // A bit for each array that this item works on; it may clear those that it leaves alone.
  unsigned arrays = ~0U;
};

class Scheduler {
 public:
  using Body = std::function<void(Worker&, Units)>;

  // An item is up to `grain` units of one thread's slice; discovered work needs a grain of 1.
  Scheduler(Team& team, const Partition& partition, std::size_t grain, const Schedule& schedule,
            const QueueLimits& limits, std::uint64_t seed);

  // Known work: runs every item once.
  void for_each(const Body& body);
  // Discovered work: runs the seed and all that items find, each as often as it was found.
  void grow(Item seed, const Body& body);

  const Schedule& schedule() const { return schedule_; }

  // What ran since the last call of `begin_pass`.
  void begin_pass();
  std::vector<Visit> visits() const;
  std::vector<std::uint64_t> items_by_cluster() const;
  // Since construction.
  Raids raids() const { return queues_->raids(); }

 private:
  struct alignas(kLineGap) Member {
    Worker worker;
    std::vector<std::pair<Item, unsigned>> log;
    std::vector<Item> undeferred;
    bool in_task = false;
    bool shares_cpu = false;
    // Only this thread writes them, and only an idle thread 0 reads them.
    alignas(kLineGap) std::atomic<std::uint64_t> created{0};
    std::atomic<std::uint64_t> finished{0};
  };

  bool is_openmp_dynamic() const {
    return schedule_.is_openmp_dynamic && team_.runtime() == Runtime::openmp;
  }
  void run_item(Member& member, Item item, const Body& body);
  void run_guarded(Member& member, Item item, const Body& body) noexcept;
  void run_openmp(const Team::Job& job);
  void run_task(Item item, const Body* body);
  void run_queued(std::uint64_t seeds, const Team::Job& sow, const Body& body);
  bool all_finished() const;

  Team& team_;
  Schedule schedule_;
  std::vector<Units> items_;
  std::vector<int> owners_;
  std::vector<Units> items_of_thread_;
  std::vector<Member> members_;
  std::unique_ptr<Queues> queues_;
  std::uint64_t seeds_ = 0;
  std::exception_ptr error_;
  alignas(kLineGap) std::atomic<bool> done_{false};
};

// For known work: about 32 items a thread, which is plenty for the clustered queues' thresholds.
inline std::size_t usual_grain(const Partition& partition) {
  return std::max<std::size_t>(1, partition.units() / (32 * partition.slices.size()));
}

// The largest deviation of a cluster's items from its share of the threads, as a fraction of that
// share.
double imbalance(const std::vector<std::uint64_t>& items_by_cluster, const Seating& seats);

}  // namespace numagauge
