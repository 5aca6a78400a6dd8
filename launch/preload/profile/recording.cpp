#include "launch/preload/profile/recording.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <span>

#include "launch/preload/next_touch/dispatch.hpp"

namespace numagauge::preload {
namespace {

// A loop touches an array from a few instructions, and each gets a trace. One site may not take
// them all.
constexpr int kMostTracesOfSite = 16;

constinit std::array<char, 64> ledger_path{};
constinit std::array<char, 64> program_name{};
constinit std::atomic<ledger::Ledger*> open_one{nullptr};
constinit bool has_tried_to_open = false;

template <typename Shared>
Shared* map_shared(long file, std::size_t offset) {
  const long start =
      call(SYS_mmap, 0, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  return start < 0 ? nullptr : reinterpret_cast<Shared*>(start);
}

ledger::Ledger* claim_ledger(long file) {
  auto* header = map_shared<ledger::Header>(file, 0);
  if (header == nullptr) return nullptr;
  const std::size_t index = header->claimed_ledgers++;
  call(SYS_munmap, header, sizeof(ledger::Header));
  if (index >= ledger::kMostLedgers) return nullptr;
  return map_shared<ledger::Ledger>(file, ledger::offset_of_ledger(index));
}

template <std::size_t capacity>
ledger::Touch* add_to(ledger::Reservoir<capacity>& reservoir, ledger::Touch touch) {
  touch.number = reservoir.seen++;
  const std::uint64_t place =
      touch.number < capacity ? touch.number : scatter(touch.number) % (touch.number + 1);
  if (place >= capacity) return nullptr;
  reservoir.touches[place] = touch;
  return &reservoir.touches[place];
}

bool wants_trace(const ledger::Ledger& book, const ledger::Touch& touch, bool is_first) {
  // The traces are large, so a search through them would miss the cache at each.
  static constinit std::array<std::array<std::atomic<Address>, kMostTracesOfSite>,
                              2 * std::tuple_size_v<decltype(book.sites)>>
      traced{};
  if (book.trace_count >= book.traces.size()) return false;
  for (std::atomic<Address>& known : traced[2 * touch.site + (is_first ? 1 : 0)]) {
    Address found = 0;
    const bool is_new = known.compare_exchange_strong(found, touch.instruction);
    if (is_new || found == touch.instruction) return is_new;
  }
  return false;
}

void record_trace(ledger::Ledger& book, const ledger::Touch& touch, bool is_first) {
  constexpr std::array kInDwarfsOrder{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                      REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                      REG_R12, REG_R13, REG_R14, REG_R15};
  const std::size_t index = book.trace_count++;
  if (index >= book.traces.size()) return;
  ledger::Trace& trace = book.traces[index];
  trace.instruction = touch.instruction;
  trace.site = touch.site;
  trace.is_first_touch = is_first;
  const greg_t* registers = interrupted_context->uc_mcontext.gregs;
  for (std::size_t number = 0; number < kInDwarfsOrder.size(); ++number)
    trace.registers[number] = registers[kInDwarfsOrder[number]];
  // The kernel stops at the stack's end, where we would fault.
  const iovec copy{trace.stack.data(), trace.stack.size()};
  const iovec stack{reinterpret_cast<void*>(registers[REG_RSP]), trace.stack.size()};
  trace.stack_size =
      std::max(0L, call(SYS_process_vm_readv, call(SYS_gettid), &copy, 1, &stack, 1, 0));
}

}  // namespace

void find_ledger_file() {
  const char* path = std::getenv(ledger::kFileVariable);
  if (path != nullptr) append_text(ledger_path, path);
  append_text(program_name, program_invocation_short_name);
}

bool open_ledger() {
  if (has_tried_to_open) return open_one != nullptr;
  has_tried_to_open = true;
  const long file = call(SYS_openat, AT_FDCWD, ledger_path.data(), O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  ledger::Ledger* book = claim_ledger(file);
  call(SYS_close, file);
  if (book == nullptr) return false;
  book->process = call(SYS_getpid);
  book->name = program_name;
  open_one = book;
  return true;
}

void forget_ledger() {
  open_one = nullptr;
  has_tried_to_open = false;
}

ledger::Ledger* own_ledger() { return open_one; }

ledger::Touch* record_touch(ledger::Touch touch, bool is_first) {
  ledger::Ledger& book = *own_ledger();
  touch.instruction = interrupted_context->uc_mcontext.gregs[REG_RIP];
  if (wants_trace(book, touch, is_first)) record_trace(book, touch, is_first);
  return is_first ? add_to(book.first_touches, touch) : add_to(book.uses, touch);
}

// A LineReader would cut long paths short.
void record_modules() {
  static constinit std::array<char, 4096> block{};
  ledger::Ledger& book = *own_ledger();
  const long file = call(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  std::size_t kept = 0;
  std::size_t end = 0;
  bool names_a_file = false;
  while (true) {
    const long count = call(SYS_read, file, block.data(), block.size());
    if (count <= 0 || end + count > book.maps.size()) break;
    for (const char letter : std::span(block.data(), count)) {
      book.maps[end++] = letter;
      if (letter == '/') names_a_file = true;
      if (letter != '\n') continue;
      if (names_a_file) kept = end;
      end = kept;
      names_a_file = false;
    }
  }
  call(SYS_close, file);
  book.maps_size = kept;
}

void record_obstacle(Obstacle obstacle) {
  auto& text = own_ledger()->obstacle;
  text[0] = '\0';
  append_text(text, obstacle.clause);
  if (obstacle.call == Call::kNone) return;
  const char* name = name_of_call(obstacle.call);
  append_text(text, " ");
  append_text(text, name != nullptr ? name : "a system call that is newer than numagauge");
}

}  // namespace numagauge::preload
