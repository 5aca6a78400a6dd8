// Each call of move_pages that moves anything first interrupts every CPU of the machine, whereas
// one that only asks disturbs nobody. So we ask first, and then move only the pages that are
// elsewhere, many at a time. Next-touch calls this from its signal handler, so nothing here may
// call malloc.
#include "placement/pages/move_pages.hpp"

#include <numaif.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "placement/pages/kernel.hpp"

namespace numagauge {
namespace {

// The three arrays that move_pages takes.
template <std::size_t kPages>
struct MoveBatch {
  std::array<void*, kPages> pages;
  std::array<int, kPages> targets;
  std::array<int, kPages> status;
};

// 8 KiB, which a thread's stack has room for.
constexpr std::size_t kPagesOnStack = 512;
// 1 KiB. A program's stack for signals may have 8 KiB in all, of which the kernel takes half.
constexpr std::size_t kPagesOnSmallStack = 64;
// 256 MiB of 4 KiB pages, next to which the cost of a call no longer shows.
constexpr std::size_t kPagesInLargeBatch = 65536;
// A call gives up on the rest of its pages when one is busy, which it seldom stays for long.
constexpr int kMoveAttempts = 3;

// Keeps those of the first `count` pages that are not on the node, and returns their number.
std::size_t keep_pages_elsewhere(auto& batch, std::size_t count, int node) {
  if (move_pages(0, count, batch.pages.data(), nullptr, batch.status.data(), 0) < 0) return count;
  std::size_t kept = 0;
  for (std::size_t index = 0; index < count; ++index) {
    if (batch.status[index] == node) continue;
    batch.pages[kept] = batch.pages[index];
    ++kept;
  }
  return kept;
}

std::size_t move_batch(auto& batch, std::size_t count, int node) {
  std::fill_n(batch.targets.begin(), count, node);
  std::size_t calls = 0;
  while (calls < kMoveAttempts) {
    count = keep_pages_elsewhere(batch, count, node);
    if (count == 0) break;
    const long left_behind = move_pages(0, count, batch.pages.data(), batch.targets.data(),
                                        batch.status.data(), MPOL_MF_MOVE);
    ++calls;
    if (left_behind <= 0) break;
  }
  return calls;
}

std::size_t move_in_batches(auto& batch, Runs runs, int node) {
  const Bytes page = base_page_size();
  std::size_t calls = 0;
  std::size_t count = 0;
  for (const std::span<std::byte> run : runs) {
    for (Bytes offset = 0; offset < run.size(); offset += page) {
      batch.pages[count] = &run[offset];
      ++count;
      if (count < batch.pages.size()) continue;
      calls += move_batch(batch, count, node);
      count = 0;
    }
  }
  return count == 0 ? calls : calls + move_batch(batch, count, node);
}

}  // namespace

std::size_t move_to_node(std::span<std::byte> range, int node) {
  return move_runs_to_node({&range, 1}, node);
}

// It is not inlined, so that its batch stays out of the frame of a caller with a small stack.
[[gnu::noinline]] std::size_t move_runs_to_node(Runs runs, int node) {
  Bytes size = 0;
  for (const std::span<std::byte> run : runs) size += run.size();
  if (size > kPagesOnStack * base_page_size()) {
    using LargeBatch = MoveBatch<kPagesInLargeBatch>;
    void* memory = mmap(nullptr, sizeof(LargeBatch), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) {
      const std::size_t calls = move_in_batches(*static_cast<LargeBatch*>(memory), runs, node);
      munmap(memory, sizeof(LargeBatch));
      return calls;
    }
  }
  MoveBatch<kPagesOnStack> batch{};
  return move_in_batches(batch, runs, node);
}

void move_on_small_stack(std::span<std::byte> range, int node) {
  MoveBatch<kPagesOnSmallStack> batch{};
  move_in_batches(batch, {&range, 1}, node);
}

}  // namespace numagauge
