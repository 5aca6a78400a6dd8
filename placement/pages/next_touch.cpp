#include "placement/pages/next_touch.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "base/files.hpp"
#include "base/waiting.hpp"
#include "placement/pages/fault_handler.hpp"
#include "placement/pages/move_pages.hpp"
#include "placement/pages/range_policy.hpp"

namespace numagauge {

struct NextTouch::Range {
  enum State : std::uint8_t { armed, opening, open };

  std::span<std::byte> chunk(std::size_t index) const {
    const Bytes end = index + 1 < starts.size() ? starts[index + 1] : bytes.size();
    return bytes.subspan(starts[index], end - starts[index]);
  }
  std::size_t chunk_at(const std::byte* address) const {
    const Bytes offset = address - bytes.data();
    return std::upper_bound(starts.begin(), starts.end(), offset) - starts.begin() - 1;
  }
  bool overlaps(std::span<const std::byte> other) const {
    return other.data() < bytes.data() + bytes.size() && bytes.data() < other.data() + other.size();
  }

  std::span<std::byte> bytes;
  std::vector<Bytes> starts;
  bool is_borrowed = false;
  std::vector<std::atomic<State>> states = std::vector<std::atomic<State>>(starts.size());
  std::atomic<Bytes> touched{0};
  bool can_move = !placement_refusal();
  std::size_t slot = 0;  // its place in `armed_slots`
};

namespace {

using Range = NextTouch::Range;

// The bounds stand here so that a fault looks at no range but its own.
struct Slot {
  std::atomic<std::byte*> begin{nullptr};
  std::atomic<std::byte*> end{nullptr};
  std::atomic<Range*> range{nullptr};  // a borrowed one belongs to its slot
  std::atomic<int> handlers{0};        // that may be using the range
};

std::array<Slot, 1024> armed_slots;
std::atomic<std::uint64_t> times_armed{0};
std::mutex arming_mutex;  // guards the choice of a slot, and the two variables below
int ranges_armed = 0;
// A thread may have faulted on a borrowed range just before that was opened, so the handler stays.
bool has_ever_borrowed = false;

// For each node with CPUs, one more than the node that serves it; 0 where none has been set.
std::array<std::atomic<int>, 1024> serving_nodes{};

struct Fault {
  const std::byte* address = nullptr;
  std::uint64_t times_armed = 0;
  bool operator==(const Fault&) const = default;
};

// Any other model may call malloc on first use, inside the handler.
[[gnu::tls_model("initial-exec")]] thread_local int thread_node = kNowhere;
[[gnu::tls_model("initial-exec")]] thread_local Fault last_unexplained_fault;

bool make_accessible(std::span<std::byte> bytes) {
  return mprotect(bytes.data(), bytes.size(), PROT_READ | PROT_WRITE) == 0;
}

bool has_marked_ends(std::span<std::byte> bytes) {
  return is_marked(&bytes.front()) && is_marked(&bytes.back());
}

bool has_marked_end(std::span<std::byte> bytes) {
  return is_marked(&bytes.front()) || is_marked(&bytes.back());
}

// The program may have unmapped some of a borrowed range, and mapped something else there.
bool open_stretch(const Range& range, std::span<std::byte> stretch) {
  if (!range.is_borrowed || has_marked_ends(stretch)) return make_accessible(stretch);
  const Bytes page = base_page_size();
  bool opened = true;
  for (Bytes offset = 0; offset < stretch.size(); offset += page) {
    if (is_marked(&stretch[offset])) opened &= make_accessible(stretch.subspan(offset, page));
  }
  return opened;
}

// If the process has run out of mappings, opening everything merges them again.
void open_chunk(const Range& range, std::size_t index) {
  const bool opened = open_stretch(range, range.chunk(index));
  if (!opened) open_stretch(range, range.bytes);
}

int node_for_own_touches() {
  if (thread_node != kNowhere) return thread_node;
  const int node = current_node();
  const int entry = node < std::ssize(serving_nodes) ? serving_nodes[node].load() : 0;
  return entry == 0 ? node : entry - 1;
}

void move_chunk(std::span<std::byte> chunk, bool on_small_stack) {
  const int node = node_for_own_touches();
  if (on_small_stack) {
    move_on_small_stack(chunk, node);
  } else {
    move_to_node(chunk, node);
  }
}

// Only one thread wins a chunk, and it must then set the state to `open`.
bool win_chunk(Range& range, std::size_t index) {
  Range::State expected = Range::armed;
  return range.states[index].compare_exchange_strong(expected, Range::opening);
}

// Returns false if the chunk was open already, so that it does not explain the fault.
bool resolve_in(Range& range, const std::byte* address, bool on_small_stack) {
  if (!range.overlaps({address, 1})) return false;
  if (range.is_borrowed && !is_marked(address)) return false;
  const std::size_t index = range.chunk_at(address);
  std::atomic<Range::State>& state = range.states[index];
  if (state.load() == Range::open) return false;
  if (!win_chunk(range, index)) {
    wait_until([&] { return state.load() == Range::open; });
    return true;
  }
  // Opening comes first: Linux 6.1 reports success for an inaccessible page, and does not move it.
  open_chunk(range, index);
  if (range.can_move) move_chunk(range.chunk(index), on_small_stack);
  range.touched += range.chunk(index).size();
  state.store(Range::open);
  return true;
}

// Another thread may have opened the page between the fault and its handler. If so, the access
// succeeds the next time; if it faults again, it is none of our business.
bool deserves_second_try(const std::byte* address) {
  const Fault fault{address, times_armed.load()};
  const bool is_repeated = fault == last_unexplained_fault;
  last_unexplained_fault = is_repeated ? Fault{} : fault;
  return !is_repeated;
}

bool resolve_fault(const std::byte* address, bool on_small_stack) {
  for (Slot& slot : armed_slots) {
    if (address >= slot.end.load() || address < slot.begin.load()) continue;
    ++slot.handlers;
    Range* range = slot.range.load();
    const bool resolved = range != nullptr && resolve_in(*range, address, on_small_stack);
    --slot.handlers;
    if (resolved) return true;
  }
  return deserves_second_try(address);
}

// The functions from here on need the mutex.

std::size_t free_slot() {
  for (std::size_t index = 0; index < armed_slots.size(); ++index) {
    if (armed_slots[index].range.load() == nullptr) return index;
  }
  throw Error("at most {} arrays can await next-touch; use or release some of them first",
              armed_slots.size());
}

void open_untouched_chunks(Range& range) {
  if (!range.is_borrowed) {
    make_accessible(range.bytes);
    return;
  }
  for (std::size_t index = 0; index < range.starts.size(); ++index) {
    if (!win_chunk(range, index)) continue;
    if (has_marked_end(range.chunk(index))) open_chunk(range, index);
    range.states[index].store(Range::open);
  }
}

void disarm_range(Range& range) {
  open_untouched_chunks(range);
  for (const auto& state : range.states) wait_until([&] { return state.load() != Range::opening; });
  Slot& slot = armed_slots[range.slot];
  slot.end = nullptr;
  slot.range = nullptr;
  wait_until([&] { return slot.handlers.load() == 0; });
  --ranges_armed;
  if (ranges_armed == 0 && !has_ever_borrowed) remove_fault_handler();
}

// The protection comes last, so that no fault finds the handler unprepared.
void arm_range(Range& range) {
  range.slot = free_slot();
  Slot& slot = armed_slots[range.slot];
  slot.range = &range;
  slot.begin = range.bytes.data();
  slot.end = range.bytes.data() + range.bytes.size();
  ++ranges_armed;
  ++times_armed;
  install_fault_handler(resolve_fault);
  if (mprotect(range.bytes.data(), range.bytes.size(), PROT_NONE) == 0) return;
  const std::string cause = errno_text();
  disarm_range(range);
  throw Error("cannot arm next-touch: {}; raise vm.max_map_count", cause);
}

// Whether every chunk has been touched or unmapped.
bool is_spent(const Range& range) {
  for (std::size_t index = 0; index < range.starts.size(); ++index) {
    if (range.states[index].load() != Range::open && has_marked_end(range.chunk(index)))
      return false;
  }
  return true;
}

// Ends the borrowed ranges that overlap this one, and on the way those that are spent.
void end_borrowed_ranges(std::span<std::byte> overlapped) {
  for (const Slot& slot : armed_slots) {
    Range* range = slot.range.load();
    if (range == nullptr || !range->is_borrowed) continue;
    if (!range->overlaps(overlapped) && !is_spent(*range)) continue;
    const std::unique_ptr<Range> owned(range);
    disarm_range(*owned);
  }
}

std::vector<Bytes> equal_chunks(Bytes size, Bytes chunk) {
  std::vector<Bytes> starts;
  for (Bytes offset = 0; offset < size; offset += chunk) starts.push_back(offset);
  return starts;
}

}  // namespace

NextTouch::NextTouch(std::span<std::byte> range, Bytes chunk)
    : NextTouch(range, equal_chunks(range.size(), chunk)) {}

NextTouch::NextTouch(std::span<std::byte> range, std::vector<Bytes> chunk_starts)
    : range_(new Range{range, std::move(chunk_starts)}) {
  const std::scoped_lock lock(arming_mutex);
  arm_range(*range_);
}

NextTouch::NextTouch(NextTouch&&) noexcept = default;

NextTouch::~NextTouch() {
  if (!range_) return;
  const std::scoped_lock lock(arming_mutex);
  disarm_range(*range_);
}

void NextTouch::arm_borrowed(std::span<std::byte> range, std::vector<Bytes> chunk_starts) {
  const std::scoped_lock lock(arming_mutex);
  end_borrowed_ranges(range);
  const bool marked = mark_range(range);
  if (!marked) throw Error("cannot arm next-touch: {}; raise vm.max_map_count", errno_text());
  has_ever_borrowed = true;
  std::unique_ptr<Range> borrowed(new Range{range, std::move(chunk_starts), true});
  arm_range(*borrowed);
  [[maybe_unused]] const Range* owned_by_slot = borrowed.release();
}

void NextTouch::disarm_borrowed(std::span<std::byte> range) {
  const std::scoped_lock lock(arming_mutex);
  end_borrowed_ranges(range);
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

void NextTouch::set_serving_node(int node_of_cpus, int node) {
  if (node_of_cpus >= 0 && node_of_cpus < std::ssize(serving_nodes))
    serving_nodes[node_of_cpus] = node + 1;
}

}  // namespace numagauge
