#include "microbench/support/wakeup.hpp"

#include <mutex>

#include <pthread.h>

#include "placement/channels/channels.hpp"
#include "placement/work/partition.hpp"

namespace numagauge {

// The lock, the queues, the thread's record and the event lie in lines of their own, as a kernel's
// do.
struct RunQueues::Core {
  struct Task {
    Task* next = nullptr;
    std::uint64_t wakeups = 0;
    std::uint64_t slept_at = 0;
    std::uint64_t priority = 0;
  };

  alignas(kLineGap) SpinLock lock;
  alignas(kLineGap) Task* waiting = nullptr;
  std::uint64_t ticks = 0;
  std::atomic<Task*> ready{nullptr};
  alignas(kLineGap) Task task;
  alignas(kLineGap) std::atomic<bool> event{false};

  // The paper's four steps: detach, update the timing, compute the priority, insert.
  void make_ready() {
    Task* woken = waiting;
    waiting = woken->next;
    ++woken->wakeups;
    ++ticks;
    woken->priority = (woken->priority + ticks - woken->slept_at) / 2;
    woken->next = ready.load(std::memory_order_relaxed);
    ready.store(woken, std::memory_order_release);
  }
};

RunQueues::RunQueues(const Team& team, SyncDesign design)
    : team_(team),
      design_(design),
      cores_(make_scratchpads(team.mapping(), team.seats(), sizeof(Core))) {
  for (const Buffer& memory : cores_) new (memory.data()) Core;
}

RunQueues::Core& RunQueues::core(int thread) const {
  return *reinterpret_cast<Core*>(cores_[thread].data());
}
std::uint64_t RunQueues::wakeups(int thread) const { return core(thread).task.wakeups; }

void RunQueues::enlist(int thread) {
  Core& own = core(thread);
  std::unique_lock guard(own.lock, std::defer_lock);
  if (design_ == SyncDesign::locked) guard.lock();
  own.task.slept_at = own.ticks;
  own.task.next = own.waiting;
  own.waiting = &own.task;
}

void RunQueues::sleep(int thread) {
  Core& own = core(thread);
  std::unique_lock guard(own.lock, std::defer_lock);
  if (design_ == SyncDesign::locked) {
    wait_until(
        [&] { return own.ready.load(std::memory_order_acquire) != nullptr || team_.failed(); });
    guard.lock();
  } else {
    wait_until([&] { return own.event.load(std::memory_order_acquire) || team_.failed(); });
    own.event.store(false, std::memory_order_relaxed);
    own.make_ready();
  }
  own.ready.store(own.task.next, std::memory_order_relaxed);
}

void RunQueues::wake(int thread) {
  Core& other = core(thread);
  if (design_ == SyncDesign::client_server) {
    other.event.store(true, std::memory_order_release);
    return;
  }
  const std::scoped_lock guard(other.lock);
  other.make_ready();
}

namespace {

// The last to arrive wakes all others; in the paper the kernel does so.
class WakingBarrier : public Barrier {
 public:
  WakingBarrier(const Team& team, SyncDesign design) : queues_(team, design), size_(team.size()) {}

  void wait(int thread) override {
    queues_.enlist(thread);
    const bool last_to_arrive = arrived_.fetch_add(1, std::memory_order_acq_rel) == size_ - 1;
    if (last_to_arrive) {
      arrived_.store(0, std::memory_order_relaxed);
      for (int step = 1; step <= size_; ++step) queues_.wake((thread + step) % size_);
    }
    queues_.sleep(thread);
  }

 private:
  RunQueues queues_;
  int size_;
  alignas(kLineGap) std::atomic<int> arrived_{0};
};

// Threads meet within their cluster, and only one of each crosses the interconnect.
class TreeBarrier : public Barrier {
 public:
  explicit TreeBarrier(const Team& team) : team_(team), parts_(empty_parts(team.seats())) {
    Seating leaders;
    for (const Part& part : parts_) {
      leaders.push_back(team.seats()[part.threads.begin]);
      part_of_.resize(part.threads.end, leaders.size() - 1);
    }
    memory_ = make_scratchpads(team.mapping(), leaders, sizeof(Meeting));
    for (const Buffer& memory : memory_) new (memory.data()) Meeting;
  }

  void wait(int thread) override {
    const std::size_t part = part_of_[thread];
    meet(*reinterpret_cast<Meeting*>(memory_[part].data()), parts_[part].threads.size(),
         [&] { meet(root_, parts_.size(), [] {}); });
  }

 private:
  struct Meeting {
    alignas(kLineGap) std::atomic<std::size_t> arrived{0};
    alignas(kLineGap) std::atomic<std::uint64_t> round{0};
  };

  void meet(Meeting& meeting, std::size_t members, const auto& when_complete) const {
    const std::uint64_t round = meeting.round.load(std::memory_order_relaxed);
    const std::size_t arrived = meeting.arrived.fetch_add(1, std::memory_order_acq_rel) + 1;
    if (arrived < members) {
      wait_until(
          [&] { return meeting.round.load(std::memory_order_acquire) != round || team_.failed(); });
      return;
    }
    when_complete();
    meeting.arrived.store(0, std::memory_order_relaxed);
    meeting.round.store(round + 1, std::memory_order_release);
  }

  Meeting root_;
  const Team& team_;
  std::vector<Part> parts_;
  std::vector<std::size_t> part_of_;
  std::vector<Buffer> memory_;
};

class PthreadBarrier : public Barrier {
 public:
  explicit PthreadBarrier(int size) { pthread_barrier_init(&barrier_, nullptr, size); }
  ~PthreadBarrier() override { pthread_barrier_destroy(&barrier_); }
  void wait(int /*thread*/) override { pthread_barrier_wait(&barrier_); }

 private:
  pthread_barrier_t barrier_{};
};

class OpenMpBarrier : public Barrier {
 public:
  void wait(int /*thread*/) override {
#pragma omp barrier
  }
};

}  // namespace

std::unique_ptr<Barrier> Barrier::make(const Team& team, SyncDesign design) {
  if (design == SyncDesign::tree) return std::make_unique<TreeBarrier>(team);
  if (design == SyncDesign::pthread) return std::make_unique<PthreadBarrier>(team.size());
  if (design == SyncDesign::openmp) return std::make_unique<OpenMpBarrier>();
  return std::make_unique<WakingBarrier>(team, design);
}

}  // namespace numagauge
