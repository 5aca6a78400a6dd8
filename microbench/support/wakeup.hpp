// Two ways for one thread to wake others, after the ALMOS paper's schedulers, and barriers built on
// them. It is the design in user space: each thread stands for a core with a run queue of its own,
// on its cluster's bank, and polls instead of halting.
#pragma once

#include <memory>
#include <vector>

#include "placement/pages/buffer.hpp"
#include "placement/work/team.hpp"

namespace numagauge {

// Locked: the waker locks the core's queue and does the bookkeeping. Client-server: it writes one
// event, and the core does the rest. The others are barriers only.
enum class SyncDesign { locked, client_server, tree, pthread, openmp };
inline const Names<SyncDesign> kSyncDesignNames{
    "design", {"locked", "client-server", "tree", "pthread", "openmp"}};

class RunQueues {
 public:
  RunQueues(const Team& team, SyncDesign design);

  // Puts the calling thread on its core's waiting list. It may be woken from then on.
  void enlist(int thread);
  // Until it has been woken, or another thread of the team has failed.
  void sleep(int thread);
  void wake(int thread);
  std::uint64_t wakeups(int thread) const;

 private:
  struct Core;
  Core& core(int thread) const;

  const Team& team_;
  SyncDesign design_;
  std::vector<Buffer> cores_;
};

class Barrier {
 public:
  // `openmp` needs a Team on OpenMP.
  static std::unique_ptr<Barrier> make(const Team& team, SyncDesign design);

  Barrier() = default;
  Barrier(const Barrier&) = delete;
  Barrier& operator=(const Barrier&) = delete;
  virtual ~Barrier() = default;

  virtual void wait(int thread) = 0;
};

}  // namespace numagauge
