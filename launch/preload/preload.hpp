// The parts of the library that `numagauge exec` preloads. docs/your-program.md says how it works.
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>

#define NUMAGAUGE_EXPORT extern "C" __attribute__((visibility("default")))
// The definition that ours hides.
#define NUMAGAUGE_NEXT(name)                                      \
  [] {                                                            \
    static std::atomic<void*> found{nullptr};                     \
    if (found.load() == nullptr) found = dlsym(RTLD_NEXT, #name); \
    return reinterpret_cast<decltype(&(name))>(found.load());     \
  }()

// A system call that is never intercepted, and leaves errno alone: a failure is negative.
extern "C" long numagauge_call(long number, long a, long b, long c, long d, long e, long f);

namespace numagauge::preload {

using Address = std::uintptr_t;

template <typename... Arguments>
long call(long number, Arguments... arguments) {
  const std::array<long, 6> words{(long)arguments...};  // pointers and integers alike
  return numagauge_call(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

struct Span {
  Address begin = 0;
  Address end = 0;
};

// settings.cpp: what `numagauge exec` has put into the environment.
struct Settings {
  static constexpr std::size_t kMostSeats = 8192;

  std::array<std::uint16_t, kMostSeats> cpus;  // in the order in which threads take them
  std::size_t cpu_count;
  bool next_touch;
  double arm_after;
  Address serial_limit;
  std::array<unsigned long, 16> other_nodes;
  bool is_first_process;
};
const Settings& settings();
void pause_for(double seconds);

// threads.cpp: a thread of our own, which takes no seat and starts with all signals blocked.
bool start_helper(pthread_t* thread, void* (*routine)(void*));

// maps.cpp: the heap, and private anonymous memory of 1 MiB and more. False if the process has
// memory that the kernel reads and writes outside of system calls.
bool for_each_anonymous(void (*visit)(Span));

// pinning.cpp
int take_seat();
void give_seat_back(int seat);
void pin_caller(int seat);
void pin_main_thread();
void unpin_caller();
// Whether the program has chosen the caller's CPUs itself.
bool chose_own_cpus();

// serial_limit.cpp
void begin_serial_phase();
void end_serial_phase();

// chunks.cpp: the armed memory.
enum class Phase { idle, watching, arming, armed, done };
extern std::atomic<Phase> phase;
struct Tally {
  std::atomic<Address> armed;
  std::atomic<Address> touched;
  std::atomic<Address> moved;
  std::atomic<const char*> ended_by;
  std::atomic<long> ending_call;
};
extern Tally tally;
void note_regions();
void spare(Span span);
void spare_stack_below(Address top);
void protect_regions();
// Opens the chunks of a span, and with `move` brings them to the caller's node.
void open_span(Span span, bool move);
void open_region_at(Address address);
bool was_armed(Address address);
void disarm(const char* why, long system_call = -1);

// dispatch.cpp: the system calls and faults of the program's threads.
extern std::atomic<char> intercepting;
void start_next_touch();
void adopt_thread();
void note_creation(bool under_way);
extern std::atomic<int> threads_starting;

// system_calls.cpp: what each call does with memory.
struct Effect {
  enum Kind { plain, remaps, unknown, unsafe } kind = plain;
  std::array<Span, 4> spans{};
};
Effect effect_of(long number, const std::array<Address, 6>& arguments);
// Copies the program's memory, or returns false where the program's own call would get EFAULT.
bool peek(Address from, void* to, std::size_t size);

// signals.cpp: SIGSEGV and SIGSYS stay ours, and are passed on when they are not.
using Handler = void (*)(int, siginfo_t*, void*);
void take_signals(Handler on_fault, Handler on_system_call);
// Blocks all other signals, and returns the mask to go back to, which lacks our two.
std::uint64_t hold_signals();
template <typename Work>
void without_signals(const Work& work) {
  const std::uint64_t mask = hold_signals();
  work();
  call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, 8);
}
void pass_on(int signal, siginfo_t* info, void* context);
// Carries rt_sigaction or rt_sigprocmask out for the program; false if an argument is unreadable.
bool emulate_signal_call(long number, const std::array<Address, 6>& arguments, std::uint64_t& mask,
                         long& result);

// report.cpp
void report();

}  // namespace numagauge::preload
