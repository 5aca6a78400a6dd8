#include "launch/preload/next_touch/mover.hpp"

#include <linux/mempolicy.h>

#include <algorithm>
#include <atomic>

#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

constexpr std::size_t kBatchPages = kHugePage / kPage;

// The arguments of move_pages. They are too large for a program's alternate signal stack.
struct Batch {
  std::atomic<bool> is_used;
  std::size_t count;
  std::array<Address, kBatchPages> pages;
  std::array<int, kBatchPages> targets;
  std::array<int, kBatchPages> nodes;  // where each page is, or an error

  bool ask_for_nodes() {
    return call(SYS_move_pages, 0, count, pages.data(), nullptr, nodes.data(), 0) == 0;
  }
  std::size_t count_on(int node) const {
    return std::count(nodes.begin(), nodes.begin() + count, node);
  }
};

constinit std::array<Batch, 256> batches{};

Batch& take_batch(unsigned cpu) {
  for (std::size_t turn = 0;; ++turn) {
    Batch& batch = batches[(cpu + turn) % batches.size()];
    const bool was_taken = batch.is_used.exchange(true);
    if (!was_taken) return batch;
    if (turn >= batches.size()) pause_for(20us);
  }
}

// Leaves in the batch only the pages that are on another node.
Whereabouts list_distant_pages(Batch& batch, Span span, int node) {
  batch.count = 0;
  for (Address page = span.begin; page < span.end; page += kPage) batch.pages[batch.count++] = page;
  const bool has_answer = batch.ask_for_nodes();
  const std::size_t listed = has_answer ? batch.count : 0;
  Whereabouts found;
  batch.count = 0;
  for (std::size_t index = 0; index < listed; ++index) {
    if (batch.nodes[index] < 0) continue;
    found.resident += kPage;
    if (batch.nodes[index] == node) {
      found.near += kPage;
    } else {
      batch.pages[batch.count++] = batch.pages[index];
    }
  }
  return found;
}

Bytes move_batch(Batch& batch, Span span, int node) {
  // Advice on a part of a huge page splits it. Whole, it would move once for each of its chunks.
  constexpr int kAdviseCold = 20;
  if (span.size() < kHugePage) call(SYS_madvise, batch.pages[0], kPage, kAdviseCold);

  // A page may be busy for a moment.
  constexpr int kAttempts = 3;
  std::fill_n(batch.targets.begin(), batch.count, node);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const long left_behind = call(SYS_move_pages, 0, batch.count, batch.pages.data(),
                                  batch.targets.data(), batch.nodes.data(), MPOL_MF_MOVE);
    if (left_behind <= 0) break;
  }
  // A huge page that has moved may still answer EBUSY.
  if (batch.count_on(node) < batch.count) batch.ask_for_nodes();
  return batch.count_on(node) * kPage;
}

enum class Errand { find, move };

Whereabouts visit_pages(Span span, Errand errand) {
  unsigned cpu = 0;
  unsigned cpus_node = 0;
  call(SYS_getcpu, &cpu, &cpus_node, nullptr);
  const int node = settings().home_of_node[cpus_node];
  Batch& batch = take_batch(cpu);
  Whereabouts all;
  for (Address start = span.begin; start < span.end; start += kHugePage) {
    const Span piece{start, std::min(span.end, start + kHugePage)};
    const Whereabouts found = list_distant_pages(batch, piece, node);
    all.resident += found.resident;
    all.near += found.near;
    if (errand == Errand::move && batch.count > 0) all.moved += move_batch(batch, piece, node);
  }
  all.near += all.moved;
  batch.is_used = false;
  return all;
}

}  // namespace

Whereabouts find_pages(Span span) { return visit_pages(span, Errand::find); }

Whereabouts move_to_caller(Span span) { return visit_pages(span, Errand::move); }

}  // namespace numagauge::preload
