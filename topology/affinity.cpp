#include "topology/affinity.hpp"

#include <sched.h>

#include <array>

namespace numagauge {
namespace {

// This is four times the kernel's own limit. A fixed size needs no allocator, which the earliest
// caller lacks, and the calls go to the kernel directly because hwloc's need a loaded topology.
constexpr int kMostCpus = 32768;
using Mask = std::array<cpu_set_t, kMostCpus / CPU_SETSIZE>;

Mask mask_at_start;
bool has_mask_at_start = false;

std::vector<int> cpus_in(const Mask& mask) {
  std::vector<int> cpus;
  const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof(Mask), mask.data()));
  for (int cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof(Mask), mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace

// This runs before the sanitizers have set themselves up.
__attribute__((no_sanitize("address", "thread", "undefined"))) void remember_granted_cpus() {
  // A cast stands in for data(), which a sanitizer would instrument.
  auto* mask = reinterpret_cast<cpu_set_t*>(&mask_at_start);
  has_mask_at_start = sched_getaffinity(0, sizeof(Mask), mask) == 0;
}

const std::vector<int>& granted_cpus() {
  static const std::vector<int> cpus = has_mask_at_start ? cpus_in(mask_at_start) : thread_cpus();
  return cpus;
}

std::vector<int> thread_cpus() {
  Mask mask{};
  sched_getaffinity(0, sizeof(Mask), mask.data());
  return cpus_in(mask);
}

bool bind_thread(const std::vector<int>& cpus) {
  Mask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof(Mask), mask.data());
  return sched_setaffinity(0, sizeof(Mask), mask.data()) == 0;
}

}  // namespace numagauge
