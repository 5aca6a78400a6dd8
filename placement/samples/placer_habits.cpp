// Uses a Placer beside loops of its own, and prints what it finds, for the tests.
// Usage: placer_habits PLACEMENT
#include <omp.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <numagauge/placement.hpp>
#include <stdexcept>
#include <string>

namespace {

constexpr std::size_t kMebibyte = 1 << 20;

cpu_set_t own_mask() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  return mask;
}

bool mask_is(const cpu_set_t& expected) {
  const cpu_set_t mask = own_mask();
  return CPU_EQUAL(&mask, &expected);
}

int cpus_of_own_loop() {
  cpu_set_t all;
  CPU_ZERO(&all);
#pragma omp parallel
  {
    const cpu_set_t mask = own_mask();
#pragma omp critical
    CPU_OR(&all, &all, &mask);
  }
  return CPU_COUNT(&all);
}

// Whether the kernel was asked for huge pages at this address.
bool wants_huge_pages(const void* address) {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  std::ifstream mappings("/proc/self/smaps");
  bool holds_address = false;
  for (std::string line; std::getline(mappings, line);) {
    const std::size_t dash = line.find('-');
    if (dash < line.find(' ')) {
      holds_address = std::stoull(line, nullptr, 16) <= wanted &&
                      wanted < std::stoull(line.substr(dash + 1), nullptr, 16);
    }
    if (holds_address && line.rfind("VmFlags:", 0) == 0)
      return line.find(" hg") != std::string::npos;
  }
  return false;
}

// The last element of each page drops that page, so the array ends up on no node at all.
struct Vanishing {
  explicit Vanishing(std::size_t /*index*/) {
    const std::uintptr_t page = getpagesize();
    const auto end = reinterpret_cast<std::uintptr_t>(this + 1);
    if (end % page == 0) madvise(reinterpret_cast<void*>(end - page), page, MADV_DONTNEED);
  }
  double unwritten;
};

}  // namespace

int main(int /*argc*/, char** argv) {
  const cpu_set_t at_start = own_mask();
  bool kept_mask = true;
  cpu_set_t narrowed;
  {
    numagauge::Placer placer(argv[1]);
    kept_mask &= mask_is(at_start);
    // The odd size puts the borders between the nodes' parts inside huge pages.
    auto values = placer.allocate<double>(19 * kMebibyte / 8, [](std::size_t) { return 1.0; });
    kept_mask &= mask_is(at_start);
    values.for_each([](double* data, std::size_t begin, std::size_t end) {
      for (std::size_t index = begin; index < end; index += 64) data[index] += 1;
    });
    kept_mask &= mask_is(at_start);
    try {
      values.for_each([](double*, std::size_t, std::size_t) { throw std::logic_error("body"); });
    } catch (const std::logic_error&) {
      kept_mask &= mask_is(at_start);
    }
    values.for_each([](double*, std::size_t, std::size_t) {});
    std::printf("local=%.3f\n", values.local_fraction());
    std::printf("huge=%d\n", wants_huge_pages(values.data()));
    std::printf("loop_cpus=%d\n", cpus_of_own_loop());

    try {
      placer.allocate<Vanishing>(kMebibyte / 8, [](std::size_t index) { return index; });
      std::printf("promise=unchecked\n");
    } catch (const std::runtime_error& error) {
      std::printf("promise=%s\n", error.what());
    }

    // A mask that the program sets later must outlast both a call and the Placer.
    CPU_ZERO(&narrowed);
    CPU_SET(sched_getcpu(), &narrowed);
    sched_setaffinity(0, sizeof narrowed, &narrowed);
    values.for_each([](double*, std::size_t, std::size_t) {});
    kept_mask &= mask_is(narrowed);
  }
  kept_mask &= mask_is(narrowed);
  std::printf("kept_mask=%d\n", kept_mask);
}
