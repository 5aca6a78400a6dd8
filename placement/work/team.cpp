#include "placement/work/team.hpp"

#include <omp.h>

#include "base/files.hpp"
#include "placement/pages/next_touch.hpp"
#include "topology/affinity.hpp"

namespace numagauge {

int openmp_thread_limit() { return omp_get_thread_limit(); }

Team::Team(const Mapping& mapping, Seating seats, Runtime runtime)
    : mapping_(mapping),
      seats_(std::move(seats)),
      runtime_(runtime),
      caller_cpus_(thread_cpus()),
      members_(seats_.size()) {
  if (!mapping.machine().is_host) throw Error("a machine from a file cannot run threads");
  try {
    for (int thread = 1; runtime_ == Runtime::pthreads && thread < size(); ++thread) {
      threads_.emplace_back(&Team::serve, this, thread);
    }
    run([](int /*thread*/) {});
  } catch (const std::system_error& error) {
    dismiss();
    throw Skipped("cannot start {} threads: {}; raise ulimit -u or the cgroup's pids.max", size(),
                  error.what());
  } catch (...) {
    dismiss();
    throw;
  }
}

Team::~Team() { dismiss(); }

void Team::dismiss() noexcept {
  job_ = nullptr;
  generation_.fetch_add(1, std::memory_order_release);
  generation_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  // An idle libgomp worker would spin for 9 ms, or for ever under OMP_WAIT_POLICY=active.
  if (runtime_ == Runtime::openmp) omp_pause_resource_all(omp_pause_soft);
  NextTouch::set_thread_node(kNowhere);
  bind_thread(caller_cpus_);
}

void Team::perform(int thread, const Job& job) noexcept {
  Member& member = members_[thread];
  const Seat& seat = seats_[thread];
  const auto look = [&] {
    if (const int cpu = sched_getcpu(); cpu != seat.cpu) member.seen_on = cpu;
  };
  try {
    // OpenMP does not promise the same thread for the same number in every region.
    if (member.pinned_as != std::this_thread::get_id()) {
      if (!bind_thread({seat.cpu})) {
        throw Error("cannot pin a thread to CPU {}: {}; was the cpuset changed during the run?",
                    seat.cpu, errno_text());
      }
      NextTouch::set_thread_node(mapping_.node_of_cluster(seat.cluster));
      member.pinned_as = std::this_thread::get_id();
    }
  } catch (...) {
    if (!failed_.exchange(true)) error_ = std::current_exception();
  }
  // The job runs even then, since an OpenMP construct in it waits for every thread.
  try {
    look();
    job(thread);
    look();
  } catch (...) {
    if (!failed_.exchange(true)) error_ = std::current_exception();
  }
}

void Team::serve(int thread) {
  for (std::uint32_t seen = 0;; ++seen) {
    wait_for_change(generation_, seen);
    if (job_ == nullptr) return;
    perform(thread, *job_);
    running_.fetch_sub(1, std::memory_order_release);
  }
}

void Team::run_openmp(const Job& job) {
  omp_set_dynamic(0);
  int granted = 0;
#pragma omp parallel num_threads(size())
  {
    if (omp_get_thread_num() == 0) granted = omp_get_num_threads();
    if (omp_get_num_threads() == size()) perform(omp_get_thread_num(), job);
  }
  if (granted != size()) {
    throw Skipped("OpenMP gave {} of {} threads; unset OMP_THREAD_LIMIT or use --runtime pthreads",
                  granted, size());
  }
}

void Team::run(const Job& job) {
  if (runtime_ == Runtime::openmp) {
    run_openmp(job);
  } else {
    job_ = &job;
    running_.store(size() - 1, std::memory_order_relaxed);
    generation_.fetch_add(1, std::memory_order_release);
    generation_.notify_all();
    perform(0, job);
    wait_until([&] { return running_.load(std::memory_order_acquire) == 0; });
  }
  if (failed()) {
    failed_ = false;
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
}

void Team::check_seats() const {
  for (int thread = 0; thread < size(); ++thread) {
    if (members_[thread].seen_on >= 0) {
      throw Invalid(
          "thread {} was pinned to CPU {} but ran on CPU {}; stop whatever re-pins threads "
          "(likwid-perfctr -C, numad, taskset -p)",
          thread, seats_[thread].cpu, members_[thread].seen_on);
    }
  }
}

}  // namespace numagauge
