// What the profiler's library records in a program, and `numagauge profile` reads afterwards.
//
// The two share one file in memory, so the record survives a crash or SIGKILL. It has a header, and
// then a ledger for each process. A ledger has a fixed size, and only its used pages take memory.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace numagauge::ledger {

// The first names the file. The second is the part of the run that sampling may take, in
// thousandths.
inline constexpr const char* kFileVariable = "NUMAGAUGE_LEDGER";
inline constexpr const char* kOverheadVariable = "NUMAGAUGE_OVERHEAD";

inline constexpr std::int16_t kUnknownNode = -1;

enum class Origin : std::uint8_t {
  heap,
  mapping,  // anonymous memory straight from mmap
  variable,
  file,
  rest,  // all other anonymous memory, such as the heap's small blocks
};

// The blocks that one call stack has allocated in about the same size, or a variable, or a file.
struct Site {
  Origin origin;
  bool may_have_huge_pages;
  std::int32_t policy;      // the MPOL_ mode that the program has set on a block
  std::int32_t size_class;  // the number of bits in its blocks' size
  // Return addresses, the innermost first, up to a 0. A variable has its own address.
  std::array<std::uint64_t, 20> frames;
  std::array<char, 320> name;  // of a variable or a file

  std::uint64_t blocks;
  std::uint64_t live_bytes;
  std::uint64_t peak_bytes;
  std::uint32_t rounds;  // in which its uses were watched
  // An estimate of the bytes that the program has gone through; only good for ranking.
  std::atomic<std::uint64_t> traffic;
};

// One thread's visit to a page.
struct Touch {
  std::uint64_t address;
  std::uint64_t offset;  // in its block
  std::uint64_t block_size;
  std::uint64_t instruction;
  std::uint64_t number;  // counts the touches of its kind, in the order of time
  std::uint32_t block;
  std::uint32_t round;
  std::uint16_t site;
  std::uint16_t thread;  // the main thread is 0
  std::int16_t thread_node;
  std::int16_t page_node;
  bool is_write;
};

// Once it is full, each further touch may replace an earlier one, so that all are equally likely to
// be kept.
template <std::size_t capacity>
struct Reservoir {
  std::atomic<std::uint64_t> seen;
  std::array<Touch, capacity> touches;
};

// A thread's state at a touch, from which its callers can be found. Unwinding in the program, from
// any instruction at all, could crash it.
struct Trace {
  std::uint64_t instruction;
  std::uint16_t site;
  bool is_first_touch;
  std::array<std::uint64_t, 16> registers;  // in DWARF's order
  std::uint32_t stack_size;
  std::array<char, 4096> stack;  // from the stack pointer on
};

struct Ledger {
  std::int64_t process;
  std::array<char, 64> name;
  std::atomic<std::uint32_t> forks;
  std::uint32_t rounds;
  std::uint32_t blocked_rounds;
  bool has_given_up;
  std::array<char, 200> obstacle;  // what last kept a round from beginning; it follows "since"
  bool has_too_many_blocks;

  std::uint32_t site_count;
  std::array<Site, 2048> sites;
  Reservoir<1 << 15> first_touches;
  Reservoir<1 << 17> uses;
  std::atomic<std::uint32_t> trace_count;
  std::array<Trace, 1024> traces;
  std::uint32_t maps_size;
  std::array<char, 1 << 20> maps;  // the lines of /proc/self/maps that name a file
};

struct Header {
  std::atomic<std::uint32_t> claimed_ledgers;  // it goes on counting when all are taken
};

inline constexpr std::size_t kMostLedgers = 256;
inline constexpr std::size_t kHeaderSize = 4096;
inline constexpr std::size_t kLedgerSize = (sizeof(Ledger) / kHeaderSize + 1) * kHeaderSize;
constexpr std::size_t offset_of_ledger(std::size_t index) {
  return kHeaderSize + index * kLedgerSize;
}

}  // namespace numagauge::ledger
