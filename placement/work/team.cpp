#include "placement/work/team.hpp"

#include "base/files.hpp"
#include "placement/pages/next_touch.hpp"
#include "placement/work/openmp_threads.hpp"
#include "topology/affinity.hpp"

namespace numagauge {

Team::Team(const Mapping& mapping, Seating seats, Runtime runtime)
    : mapping_(mapping),
      seats_(std::move(seats)),
      runtime_(runtime),
      caller_cpus_(thread_cpus()),
      members_(seats_.size()),
      fork_join_(size()) {
  if (!mapping.machine().is_host) throw Error("a machine from a file cannot run threads");
  if (runtime_ == Runtime::openmp) {
    if (const auto refusal = openmp_team_refusal(size())) throw Skipped("{}", *refusal);
  }
  for (const Seat& seat : seats_) claims_.emplace_back(seat.cpu);
  try {
    if (runtime_ == Runtime::pthreads) start_threads();
    // Each thread pins itself in its first job.
    run([](int /*thread*/) {});
  } catch (...) {
    end_threads();
    throw;
  }
}

Team::~Team() { end_threads(); }

void Team::start_threads() {
  try {
    for (int thread = 1; thread < size(); ++thread)
      threads_.emplace_back(&Team::serve, this, thread);
  } catch (const std::system_error& error) {
    throw Skipped("cannot start {} threads: {}; raise ulimit -u or the cgroup's pids.max", size(),
                  error.what());
  }
}

void Team::end_threads() noexcept {
  fork_join_.fork(nullptr);
  for (std::thread& thread : threads_) thread.join();
  if (runtime_ == Runtime::openmp) end_openmp_threads();
  unpin_caller();
}

void Team::unpin_caller() noexcept {
  if (caller_cpus_.empty()) return;
  NextTouch::set_thread_node(kNowhere);
  CpuClaim::set_thread_cpu(CpuClaim::kUnpinned);
  bind_thread(caller_cpus_);
  caller_cpus_.clear();
}

void Team::pin_caller() {
  if (!caller_cpus_.empty()) return;
  std::vector<int> own_cpus = thread_cpus();
  pin(0);
  caller_cpus_ = std::move(own_cpus);
}

void Team::serve(int thread) {
  while (const Job* job = fork_join_.await_job(thread)) {
    perform(thread, *job);
    fork_join_.arrive(thread);
  }
}

void Team::run(const Job& job) {
  if (runtime_ == Runtime::openmp) {
    run_on_openmp(job);
  } else {
    run_on_pthreads(job);
  }
  error_.rethrow();
}

void Team::run_on_pthreads(const Job& job) {
  fork_join_.fork(&job);
  perform(0, job);
  wait_until([this] { return fork_join_.all_have_arrived(); });
}

void Team::perform(int thread, const Job& job) noexcept {
  // OpenMP does not promise the same thread for the same number in every region.
  if (members_[thread].pinned_thread != std::this_thread::get_id())
    error_.guard([&] { pin(thread); });
  // The job runs even if pinning failed, since an OpenMP construct in it waits for every thread.
  note_cpu(thread);
  error_.guard([&] { job(thread); });
  note_cpu(thread);
}

void Team::pin(int thread) {
  const Seat& seat = seats_[thread];
  if (!bind_thread({seat.cpu})) {
    throw Error("cannot pin a thread to CPU {}: {}; was the cpuset changed during the run?",
                seat.cpu, errno_text());
  }
  NextTouch::set_thread_node(mapping_.node_of_cluster(seat.cluster));
  CpuClaim::set_thread_cpu(seat.cpu);
  members_[thread].pinned_thread = std::this_thread::get_id();
}

void Team::note_cpu(int thread) {
  const int cpu = sched_getcpu();
  if (cpu >= 0 && cpu != seats_[thread].cpu) members_[thread].wrong_cpu = cpu;
}

void Team::check_seats() const {
  for (int thread = 0; thread < size(); ++thread) {
    if (const auto cpu = members_[thread].wrong_cpu) {
      throw Invalid(
          "thread {} was pinned to CPU {} but ran on CPU {}; stop whatever re-pins threads "
          "(likwid-perfctr -C, numad, taskset -p)",
          thread, seats_[thread].cpu, *cpu);
    }
  }
}

}  // namespace numagauge
