#include "microbench/support/eviction.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace numagauge::microbench {
namespace {

// No server has a shorter line, and a longer one is only dropped twice.
[[maybe_unused]] constexpr std::size_t kShortestLine = 64;

}  // namespace

#if defined(__x86_64__)

void evict(std::span<const std::byte> range) {
  // CLFLUSHOPT overlaps its work, which makes it ten times as fast as CLFLUSH on Intel.
  static const bool can_overlap = [] {
    constexpr unsigned kFeatureLeaf = 7;
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    __get_cpuid_count(kFeatureLeaf, 0, &eax, &ebx, &ecx, &edx);
    return (ebx & bit_CLFLUSHOPT) != 0;
  }();
  for (std::size_t offset = 0; offset < range.size(); offset += kShortestLine) {
    // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read assembler text.
    if (can_overlap) {
      asm volatile("clflushopt %0" : : "m"(range[offset]) : "memory");
    } else {
      asm volatile("clflush %0" : : "m"(range[offset]) : "memory");
    }
  }
  asm volatile("mfence" : : : "memory");
}

#elif defined(__aarch64__)

void evict(std::span<const std::byte> range) {
  for (std::size_t offset = 0; offset < range.size(); offset += kShortestLine)
    asm volatile("dc civac, %0" : : "r"(&range[offset]) : "memory");
  asm volatile("dsb ish" : : : "memory");
}

#else

void evict(std::span<const std::byte> /*range*/) {}

#endif

}  // namespace numagauge::microbench
