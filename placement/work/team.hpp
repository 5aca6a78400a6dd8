// Pinned threads, on OpenMP or on pthreads. The calling thread is thread 0.
#pragma once

#include <deque>
#include <optional>
#include <thread>
#include <vector>

#include "base/waiting.hpp"
#include "placement/work/fork_join.hpp"
#include "placement/work/support/first_error.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

enum class Runtime { openmp, pthreads };
inline const Names<Runtime> kRuntimeNames{"runtime", {"openmp", "pthreads"}};

// The most threads that OMP_THREAD_LIMIT lets a Team on OpenMP have.
int openmp_thread_limit();

class Team {
 public:
  using Job = ForkJoin::Job;

  // Starts and pins a thread for each seat. The mapping must outlive the Team. Throws Skipped if
  // the threads are not to be had, and Error if one cannot be pinned.
  Team(const Mapping& mapping, Seating seats, Runtime runtime);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  // Ends the threads, so that none spins into the next case, and unpins the caller.
  ~Team();

  // Runs the job on every thread and waits. The first exception of any thread is thrown here.
  void run(const Job& job);
  // Inside a job: whether another thread has thrown, so that waiting for it is futile.
  bool failed() const { return error_.happened(); }
  // Throws Invalid if any job began or ended on another CPU than its thread's.
  void check_seats() const;

  // For a Team that lives on while its caller does other things. The first gives the caller back
  // the mask that it had before it was pinned, and the second must come before the next job.
  void unpin_caller() noexcept;
  void pin_caller();

  int size() const { return static_cast<int>(seats_.size()); }
  const Seating& seats() const { return seats_; }
  const Mapping& mapping() const { return mapping_; }
  Runtime runtime() const { return runtime_; }

 private:
  struct alignas(kLineGap) Member {
    std::thread::id pinned_thread;
    std::optional<int> wrong_cpu;  // where it was seen, if ever away from its seat
  };

  void start_threads();
  void end_threads() noexcept;
  void serve(int thread);
  void run_on_pthreads(const Job& job);
  void perform(int thread, const Job& job) noexcept;
  void pin(int thread);
  void note_cpu(int thread);

  // In team_openmp.cpp.
  void run_on_openmp(const Job& job);
  static void end_openmp_threads();

  const Mapping& mapping_;
  Seating seats_;
  Runtime runtime_;
  std::vector<int> caller_cpus_;  // empty while the caller is not pinned
  std::deque<CpuClaim> claims_;
  std::vector<Member> members_;
  ForkJoin fork_join_;
  std::vector<std::thread> threads_;
  // The gap keeps the fields that every job reads away from the caller's busy stack.
  alignas(kLineGap) FirstError error_;
};

}  // namespace numagauge
