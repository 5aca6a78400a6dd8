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
  std::size_t slot = 0;  // its place in `armed_slots`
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

std::array<Slot, 64> armed_slots;
std::mutex arming_mutex;  // guards the choice of a slot, and the two variables below
int ranges_armed = 0;
struct sigaction previous_action{};

// Any other model may call malloc on first use, inside the handler.
[[gnu::tls_model("initial-exec")]] thread_local int thread_node = kNowhere;
[[gnu::tls_model("initial-exec")]] thread_local int faults_on_open_chunks = 0;

// A fault on an open chunk usually means that another thread was a little faster. So many of them
// in a row mean a real crash, such as a jump into the data.
constexpr int kMostFaultsOnOpenChunks = 100'000;

bool make_accessible(std::span<std::byte> bytes) {
  return mprotect(bytes.data(), bytes.size(), PROT_READ | PROT_WRITE) == 0;
}

// For the one thread that has won the chunk. Returns whether it is accessible now.
bool open_and_move(Range& range, std::size_t index) {
  const Bytes offset = index * range.chunk;
  const Bytes size = std::min<Bytes>(range.chunk, range.bytes.size() - offset);
  const std::span<std::byte> chunk = range.bytes.subspan(offset, size);
  // Opening comes first: Linux 6.1 reports success for an inaccessible page, and does not move it.
  bool opened = make_accessible(chunk);
  // If the process has run out of mappings, opening everything merges them again.
  if (!opened) opened = make_accessible(range.bytes);
  if (range.can_move) move_to_node(chunk, thread_node == kNowhere ? current_node() : thread_node);
  range.touched += size;
  return opened;
}

// Returns whether the faulting instruction may run again.
bool resolve_chunk(Range& range, std::size_t index) {
  std::atomic<Range::State>& state = range.states[index];
  Range::State seen = Range::armed;
  const bool is_first = state.compare_exchange_strong(seen, Range::opening);
  if (is_first) {
    faults_on_open_chunks = 0;
    const bool opened = open_and_move(range, index);
    state.store(Range::open);
    return opened;
  }
  if (seen == Range::opening) {
    wait_until([&] { return state.load() == Range::open; });
    return true;
  }
  ++faults_on_open_chunks;
  return faults_on_open_chunks < kMostFaultsOnOpenChunks;
}

bool resolve_fault(const siginfo_t& info) {
  if (info.si_code != SEGV_ACCERR) return false;
  const auto* address = static_cast<const std::byte*>(info.si_addr);
  for (const Slot& slot : armed_slots) {
    if (address < slot.begin.load() || address >= slot.end.load()) continue;
    Range* range = slot.range.load();
    if (range == nullptr) return false;
    return resolve_chunk(*range, (address - range->bytes.data()) / range->chunk);
  }
  return false;
}

void on_fault(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const bool resolved = resolve_fault(*info);
  errno = saved_errno;
  if (resolved) return;
  if (previous_action.sa_handler == SIG_DFL || previous_action.sa_handler == SIG_IGN) {
    // The faulting instruction runs again and crashes as it would have; a sent signal is resent.
    sigaction(signal, &previous_action, nullptr);
    const bool was_sent = info->si_code <= 0;
    if (was_sent) raise(signal);
  } else if ((previous_action.sa_flags & SA_SIGINFO) != 0) {
    previous_action.sa_sigaction(signal, info, context);
  } else {
    previous_action.sa_handler(signal);
  }
}

void install_fault_handler() {
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous_action);
}

std::size_t free_slot() {
  for (std::size_t index = 0; index < armed_slots.size(); ++index) {
    if (armed_slots[index].range.load() == nullptr) return index;
  }
  throw Error("at most {} ranges can await next-touch; release one", armed_slots.size());
}

}  // namespace

NextTouch::NextTouch(std::span<std::byte> range, Bytes chunk)
    : range_(new Range{range, chunk,
                       std::vector<std::atomic<Range::State>>(divide_up(range.size(), chunk))}) {
  const std::scoped_lock lock(arming_mutex);
  range_->slot = free_slot();
  if (mprotect(range.data(), range.size(), PROT_NONE) != 0)
    throw Error("cannot arm next-touch: {}", errno_text());
  // The end comes last, since it is what makes the handler look at the slot.
  Slot& slot = armed_slots[range_->slot];
  slot.range = range_.get();
  slot.begin = range.data();
  slot.end = range.data() + range.size();
  if (ranges_armed == 0) install_fault_handler();
  ++ranges_armed;
}

NextTouch::NextTouch(NextTouch&&) noexcept = default;

NextTouch::~NextTouch() {
  if (!range_) return;
  const std::scoped_lock lock(arming_mutex);
  make_accessible(range_->bytes);
  Slot& slot = armed_slots[range_->slot];
  slot.end = nullptr;
  slot.range = nullptr;
  --ranges_armed;
  if (ranges_armed == 0) sigaction(SIGSEGV, &previous_action, nullptr);
}

Bytes NextTouch::touched_bytes() const { return range_->touched; }

Bytes NextTouch::chunk_for(Bytes size, std::size_t parts, PageKind pages) {
  // A chunk across the border of two parts is remote for one of them, so a part has many chunks.
  constexpr Bytes kFewestChunksPerPart = 64;
  constexpr Bytes kUsualChunk = 2 * kMiB;
  // Each chunk's move interrupts every CPU, so a large part has larger chunks instead of more.
  constexpr Bytes kEnoughChunksPerPart = 256;
  // Open and closed chunks in turn must not exhaust vm.max_map_count, even in three such ranges.
  constexpr Bytes kMostChunks = 16384;

  const Bytes part = size / parts;
  const Bytes usual = std::min(std::bit_floor(part / kFewestChunksPerPart), kUsualChunk);
  return std::max({usual, page_size(pages), std::bit_floor(part / kEnoughChunksPerPart),
                   std::bit_ceil(divide_up(size, kMostChunks))});
}

void NextTouch::set_thread_node(int node) { thread_node = node; }

}  // namespace numagauge
