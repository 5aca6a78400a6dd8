// A set of CPUs as wide as Linux allows, in the form that the affinity calls take.
#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "launch/preload/support/kernel.hpp"

namespace numagauge::preload {

inline constexpr int kNoCpu = -1;

class CpuMask {
 public:
  static constexpr Bytes kSize = kMostCpus / 8;

  static CpuMask only(int cpu) {
    CpuMask mask;
    CPU_SET_S(cpu, kSize, mask.data());
    return mask;
  }
  // Both take a program's mask of any size.
  static CpuMask copy_of(const void* other, Bytes size) {
    CpuMask mask;
    std::memcpy(mask.data(), other, std::min(size, kSize));
    return mask;
  }
  void copy_to(void* other, Bytes size) const { std::memcpy(other, data(), std::min(size, kSize)); }

  bool has(int cpu) const { return CPU_ISSET_S(cpu, kSize, data()); }
  // kNoCpu unless it holds exactly one.
  int sole_cpu() const {
    if (CPU_COUNT_S(kSize, data()) != 1) return kNoCpu;
    int cpu = 0;
    while (!has(cpu)) ++cpu;
    return cpu;
  }
  bool operator==(const CpuMask& other) const { return CPU_EQUAL_S(kSize, data(), other.data()); }

  cpu_set_t* data() { return sets_.data(); }
  const cpu_set_t* data() const { return sets_.data(); }

 private:
  std::array<cpu_set_t, kMostCpus / CPU_SETSIZE> sets_{};
};

}  // namespace numagauge::preload
