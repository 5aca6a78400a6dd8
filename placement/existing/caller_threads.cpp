#include "placement/existing/caller_threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "placement/existing/caller_openmp.hpp"
#include "topology/affinity.hpp"
#include "topology/discovery.hpp"

namespace numagauge {
namespace {

// Reading a large machine takes tens of milliseconds, and a program may place hundreds of arrays.
std::shared_ptr<const Mapping> mapping_for(const std::set<int>& cpus) {
  struct Cache {
    std::mutex mutex;
    std::set<int> cpus;
    std::shared_ptr<const Mapping> mapping;
  };
  // It is never destroyed, since the program may call us while it exits.
  static auto* const cache = new Cache;
  const std::scoped_lock lock(cache->mutex);
  if (cache->cpus != cpus) {
    Machine machine = host_with_cpus({cpus.begin(), cpus.end()});
    Layout layout = Layout::named("auto", machine);
    cache->mapping = std::make_shared<const Mapping>(std::move(layout), std::move(machine));
    cache->cpus = cpus;
  }
  return cache->mapping;
}

int cluster_of(int cpu, const Mapping& mapping) {
  const Machine& machine = mapping.machine();
  int cluster = 0;
  while (machine.cpu(mapping.cluster(cluster).cpus.front()).domain != machine.cpu(cpu).domain)
    ++cluster;
  return cluster;
}

// The C library keeps a thread's thread-local data, such as threadprivate arrays, there too.
bool lies_on_own_stack(std::span<std::byte> range) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  const auto* begin = static_cast<std::byte*>(lowest);
  return begin <= range.data() && range.data() < begin + size;
}

bool blocks_faults() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigismember(&blocked, SIGSEGV) == 1;
}

}  // namespace

CallerThreads::CallerThreads() {
  if (caller_openmp::is_in_parallel_region()) {
    throw Error(
        "called inside a parallel region, where the threads of the program's loops cannot be "
        "asked; call it before the region, once for the whole array");
  }
  std::mutex mutex;
  caller_openmp::run([&](int thread, int threads) {
    Thread seen{thread_cpus(), sched_getcpu()};
    const std::scoped_lock lock(mutex);
    threads_.resize(threads);
    threads_[thread] = std::move(seen);
  });
  const std::vector<int> reachable = caller_openmp::reachable_cpus();
  std::set<int> cpus(reachable.begin(), reachable.end());
  for (const Thread& thread : threads_)
    cpus.insert(thread.allowed_cpus.begin(), thread.allowed_cpus.end());
  mapping_ = mapping_for(cpus);
}

Seating CallerThreads::seats() const {
  Seating seats;
  for (const Thread& thread : threads_)
    seats.push_back({thread.cpu, cluster_of(thread.cpu, mapping())});
  return seats;
}

void CallerThreads::check_bound() const {
  const Machine& machine = mapping().machine();
  for (std::size_t thread = 0; thread < threads_.size(); ++thread) {
    std::set<int> nodes;
    for (const int cpu : threads_[thread].allowed_cpus) {
      if (machine.has_cpu(cpu)) nodes.insert(machine.domain_of(cpu).node);
    }
    if (nodes.size() == 1) continue;
    if (!caller_openmp::is_present()) {
      throw Error(
          "the program has no OpenMP threads to follow; build its parallel loops with -fopenmp, or "
          "choose a placement that needs none, such as interleave");
    }
    throw Error(
        "the OpenMP threads are not bound: thread {} may run on nodes {}; start the program with "
        "OMP_PROC_BIND=spread OMP_PLACES=cores",
        thread, format_ids({nodes.begin(), nodes.end()}));
  }
}

bool CallerThreads::share_cpus() const {
  std::set<int> cpus;
  for (const Thread& thread : threads_)
    cpus.insert(thread.allowed_cpus.begin(), thread.allowed_cpus.end());
  return cpus.size() < threads_.size();
}

void CallerThreads::check_can_fault_on(std::span<std::byte> range) {
  caller_openmp::run([&](int thread, int /*threads*/) {
    if (lies_on_own_stack(range)) {
      throw Error(
          "the array is on a thread's stack, which must stay accessible; allocate it on the heap, "
          "or choose first-touch");
    }
    if (blocks_faults()) {
      throw Error(
          "thread {} blocks SIGSEGV, so its first touch would end the program; unblock that "
          "signal, or choose first-touch",
          thread);
    }
  });
}

}  // namespace numagauge
