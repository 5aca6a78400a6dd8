#include "placement/pages/next_touch.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <mutex>

#include "base/files.hpp"
#include "base/waiting.hpp"

namespace numagauge {

struct NextTouch::Range {
  enum State : std::uint8_t { armed, opening, open };

  std::span<std::byte> bytes;
  Bytes chunk;
  std::vector<std::atomic<State>> states;
  std::atomic<Bytes> touched{0};
  bool can_move = !placement_refusal();
  std::size_t slot = 0;
};

namespace {

using Range = NextTouch::Range;

// The bounds stand here so that the handler never follows the pointer of a range that another
// thread is just giving up.
struct Slot {
  std::atomic<std::byte*> begin{nullptr};
  std::atomic<std::byte*> end{nullptr};
  std::atomic<Range*> range{nullptr};
};

std::array<Slot, 64> slots;
std::mutex registry_mutex;
int ranges_armed = 0;
struct sigaction previous_action{};

// initial-exec, because any other model may call malloc on first use, inside the handler.
__attribute__((tls_model("initial-exec"))) thread_local int thread_node = kNowhere;
__attribute__((tls_model("initial-exec"))) thread_local int futile_faults = 0;

int destination() { return thread_node == kNowhere ? current_node() : thread_node; }

bool open_chunk(Range& range, std::size_t index) {
  std::atomic<Range::State>& state = range.states[index];
  Range::State seen = Range::armed;
  if (!state.compare_exchange_strong(seen, Range::opening)) {
    wait_until([&] { return state.load() == Range::open; });
    // Losing a race for a chunk is normal. Faulting on open chunks for ever is a real crash, such
    // as a jump into the data.
    return seen != Range::open || ++futile_faults < 100'000;
  }
  futile_faults = 0;
  const Bytes offset = index * range.chunk;
  const auto chunk =
      range.bytes.subspan(offset, std::min<Bytes>(range.chunk, range.bytes.size() - offset));
  // Open first: Linux 6.1 reports success for an inaccessible page, and does not move it. If the
  // process has run out of mappings, opening everything merges them again.
  const bool opened = mprotect(chunk.data(), chunk.size(), PROT_READ | PROT_WRITE) == 0 ||
                      mprotect(range.bytes.data(), range.bytes.size(), PROT_READ | PROT_WRITE) == 0;
  if (range.can_move) move_to_node(chunk, destination());
  range.touched += chunk.size();
  state.store(Range::open);
  return opened;
}

bool resolve(std::byte* address) {
  for (const Slot& slot : slots) {
    if (address < slot.begin.load() || address >= slot.end.load()) continue;
    Range* range = slot.range.load();
    return range != nullptr && open_chunk(*range, (address - range->bytes.data()) / range->chunk);
  }
  return false;
}

void on_fault(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const bool ours = info->si_code == SEGV_ACCERR && resolve(static_cast<std::byte*>(info->si_addr));
  errno = saved_errno;
  if (ours) return;
  if (previous_action.sa_handler == SIG_DFL || previous_action.sa_handler == SIG_IGN) {
    // The faulting instruction runs again and crashes as it would have; a sent signal is resent.
    sigaction(signal, &previous_action, nullptr);
    if (info->si_code <= 0) raise(signal);
  } else if ((previous_action.sa_flags & SA_SIGINFO) != 0) {
    previous_action.sa_sigaction(signal, info, context);
  } else {
    previous_action.sa_handler(signal);
  }
}

}  // namespace

NextTouch::NextTouch(std::span<std::byte> range, Bytes chunk)
    : range_(new Range{range, chunk,
                       std::vector<std::atomic<Range::State>>(divide_up(range.size(), chunk))}) {
  const std::scoped_lock lock(registry_mutex);
  while (range_->slot < slots.size() && slots[range_->slot].range.load() != nullptr) ++range_->slot;
  if (range_->slot == slots.size())
    throw Error("at most {} ranges can await next-touch; release one", slots.size());
  if (mprotect(range.data(), range.size(), PROT_NONE) != 0)
    throw Error("cannot arm next-touch: {}", errno_text());
  Slot& slot = slots[range_->slot];
  slot.range = range_.get();
  slot.begin = range.data();
  slot.end = range.data() + range.size();
  if (ranges_armed++ == 0) {
    struct sigaction action{};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &previous_action);
  }
}

NextTouch::NextTouch(NextTouch&&) noexcept = default;

NextTouch::~NextTouch() {
  if (!range_) return;
  const std::scoped_lock lock(registry_mutex);
  mprotect(range_->bytes.data(), range_->bytes.size(), PROT_READ | PROT_WRITE);
  slots[range_->slot].end = nullptr;
  slots[range_->slot].range = nullptr;
  if (--ranges_armed == 0) sigaction(SIGSEGV, &previous_action, nullptr);
}

Bytes NextTouch::touched_bytes() const { return range_->touched; }

Bytes NextTouch::chunk_for(Bytes size, std::size_t parts, PageKind pages) {
  const Bytes wanted = std::min(std::bit_floor(size / parts / 64), 2 * kMiB);
  // Open and closed chunks in turn must not exhaust vm.max_map_count, even in three such ranges.
  constexpr Bytes kMostChunks = 16384;
  return std::max({wanted, page_size(pages), std::bit_ceil(divide_up(size, kMostChunks))});
}

void NextTouch::set_thread_node(int node) { thread_node = node; }

}  // namespace numagauge
