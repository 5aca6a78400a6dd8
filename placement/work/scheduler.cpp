#include "placement/work/scheduler.hpp"

#include <omp.h>

#include <cmath>
#include <numeric>

#include "base/stop.hpp"

namespace numagauge {

Scheduler::Scheduler(Team& team, const Partition& partition, std::size_t grain,
                     const Schedule& schedule, const QueueLimits& limits, std::uint64_t seed)
    : team_(team), schedule_(schedule), members_(team.size()) {
  std::map<int, int> threads_on;
  for (const Seat& seat : team.seats()) ++threads_on[seat.cpu];
  for (int thread = 0; thread < team.size(); ++thread) {
    members_[thread].worker = {thread, team.seats()[thread].cluster};
    members_[thread].shares_cpu = threads_on[team.seats()[thread].cpu] > 1;
    const Units slice = partition.slices[thread];
    const std::size_t first = items_.size();
    for (std::size_t unit = slice.begin; unit < slice.end; unit += grain)
      items_.push_back({unit, std::min(unit + grain, slice.end)});
    owners_.resize(items_.size(), thread);
    items_of_thread_.push_back({first, items_.size()});
  }
  queues_ = schedule.make_queues({team.mapping(), team.seats(), items_.size(), limits, seed});
}

void Scheduler::run_item(Member& member, Item item, const Body& body) {
  check_stop();
  member.worker.found.clear();
  member.worker.arrays = ~0U;
  body(member.worker, items_[item]);
  member.log.emplace_back(item, member.worker.arrays);
}

// No exception may leave an OpenMP loop or task, so it is kept and the other items are passed over.
void Scheduler::run_guarded(Member& member, Item item, const Body& body) noexcept {
  member.worker.found.clear();
  if (done_.load(std::memory_order_relaxed)) return;
  try {
    run_item(member, item, body);
  } catch (...) {
    if (!done_.exchange(true)) error_ = std::current_exception();
  }
}

void Scheduler::run_openmp(const Team::Job& job) {
  done_ = false;
  team_.run(job);
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Scheduler::run_task(Item item, const Body* body) {
  Member& member = members_[omp_get_thread_num()];
  member.undeferred.push_back(item);
  // A runtime with many tasks waiting runs a new one at once, inside its parent. The parent takes
  // such items over, or a long chain of them would overflow the stack.
  if (std::exchange(member.in_task, true)) return;
  while (!member.undeferred.empty()) {
    const Item next = member.undeferred.back();
    member.undeferred.pop_back();
    run_guarded(member, next, *body);
    for (const Item child : member.worker.found) {
#pragma omp task firstprivate(child, body)
      run_task(child, body);
    }
  }
  member.in_task = false;
}

// An item is counted as created before it is queued, and as finished after its children are
// created. So if the finished, read first, match the created, read after, nothing is left.
bool Scheduler::all_finished() const {
  std::uint64_t finished = 0;
  for (const Member& member : members_) finished += member.finished.load(std::memory_order_acquire);
  std::uint64_t created = seeds_;
  for (const Member& member : members_) created += member.created.load(std::memory_order_acquire);
  return finished == created;
}

void Scheduler::run_queued(std::uint64_t seeds, const Team::Job& sow, const Body& body) {
  const auto add = [](std::atomic<std::uint64_t>& counter, std::uint64_t amount) {
    counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_release);
  };
  seeds_ += seeds;
  done_ = false;
  team_.run([&](int thread) {
    Member& member = members_[thread];
    sow(thread);
    for (Backoff backoff; !done_.load(std::memory_order_relaxed) && !team_.failed();) {
      if (const auto item = queues_->take(thread)) {
        run_item(member, *item, body);
        add(member.created, member.worker.found.size());
        for (const Item child : member.worker.found) queues_->push(thread, child, owners_[child]);
        add(member.finished, 1);
        backoff.reset();
        // Threads that share a CPU take turns. One time slice could otherwise do most of a pass,
        // and the counts would show the kernel's scheduler instead of ours.
        if (member.shares_cpu) sched_yield();
      } else if (thread == 0 && all_finished()) {
        done_.store(true, std::memory_order_relaxed);
      } else {
        backoff.wait();
      }
    }
  });
}

void Scheduler::for_each(const Body& body) {
  const auto each_own_item = [&](int thread, const auto& action) {
    for (std::size_t item = items_of_thread_[thread].begin; item < items_of_thread_[thread].end;
         ++item)
      action(static_cast<Item>(item));
  };
  if (schedule_.is_usual) {
    team_.run([&](int thread) {
      each_own_item(thread, [&](Item item) { run_item(members_[thread], item, body); });
    });
  } else if (is_openmp_dynamic()) {
    run_openmp([&](int thread) {
      const auto count = static_cast<Item>(items_.size());
#pragma omp for schedule(dynamic) nowait
      for (Item item = 0; item < count; ++item) run_guarded(members_[thread], item, body);
    });
  } else {
    run_queued(
        items_.size(),
        [&](int thread) {
          each_own_item(thread, [&](Item item) { queues_->push(thread, item, thread); });
        },
        body);
  }
}

void Scheduler::grow(Item seed, const Body& body) {
  if (is_openmp_dynamic()) {
    run_openmp([&](int /*thread*/) {
#pragma omp single
      run_task(seed, &body);
    });
    return;
  }
  queues_->push_seed(seed, owners_[seed]);
  run_queued(1, [](int /*thread*/) {}, body);
}

void Scheduler::begin_pass() {
  for (Member& member : members_) member.log.clear();
}

std::vector<Visit> Scheduler::visits() const {
  std::vector<Visit> visits;
  for (const Member& member : members_) {
    for (const auto& [item, arrays] : member.log)
      visits.push_back({items_[item], member.worker.cluster, arrays});
  }
  return visits;
}

std::vector<std::uint64_t> Scheduler::items_by_cluster() const {
  std::vector<std::uint64_t> counts(team_.mapping().clusters());
  for (const Member& member : members_) counts[member.worker.cluster] += member.log.size();
  return counts;
}

double imbalance(const std::vector<std::uint64_t>& items_by_cluster, const Seating& seats) {
  const auto all = static_cast<double>(
      std::accumulate(items_by_cluster.begin(), items_by_cluster.end(), std::uint64_t{0}));
  double worst = 0;
  for (const Part& part : empty_parts(seats)) {
    const double even =
        all * static_cast<double>(part.threads.size()) / static_cast<double>(seats.size());
    if (even > 0)
      worst = std::max(worst,
                       std::abs(static_cast<double>(items_by_cluster[part.cluster]) - even) / even);
  }
  return worst;
}

}  // namespace numagauge
