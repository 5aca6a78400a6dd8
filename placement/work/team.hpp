// Pinned threads, on OpenMP or on pthreads. The calling thread is thread 0.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/waiting.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

enum class Runtime { openmp, pthreads };
inline const Names<Runtime> kRuntimeNames{"runtime", {"openmp", "pthreads"}};

// The most threads that OMP_THREAD_LIMIT lets a Team on OpenMP have.
int openmp_thread_limit();

class Team {
 public:
  using Job = std::function<void(int thread)>;

  Team(const Mapping& mapping, Seating seats, Runtime runtime);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  // Ends the threads, so that none spins into the next case, and unpins the caller.
  ~Team();

  // Runs the job on every thread and waits. The first exception of any thread is thrown here.
  void run(const Job& job);
  // Inside a job: whether another thread has thrown, so that waiting for it is futile.
  bool failed() const { return failed_.load(std::memory_order_relaxed); }
  // Throws Invalid if any job began or ended on another CPU than its thread's.
  void check_seats() const;

  int size() const { return static_cast<int>(seats_.size()); }
  const Seating& seats() const { return seats_; }
  const Mapping& mapping() const { return mapping_; }
  Runtime runtime() const { return runtime_; }

 private:
  struct alignas(kLineGap) Member {
    std::thread::id pinned_as;
    int seen_on = -1;  // a CPU other than its own
  };

  void perform(int thread, const Job& job) noexcept;
  void run_openmp(const Job& job);
  void serve(int thread);
  void dismiss() noexcept;

  const Mapping& mapping_;
  Seating seats_;
  Runtime runtime_;
  std::vector<int> caller_cpus_;
  std::vector<Member> members_;
  std::vector<std::thread> threads_;
  const Job* job_ = nullptr;
  std::exception_ptr error_;
  std::atomic<bool> failed_{false};
  alignas(kLineGap) std::atomic<std::uint32_t> generation_{0};
  alignas(kLineGap) std::atomic<int> running_{0};
};

}  // namespace numagauge
