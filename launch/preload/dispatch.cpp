// Arms the memory, and sees every fault and, through Syscall User Dispatch, every system call of
// the program's threads for as long as any of it is armed.
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>

#include "launch/preload/preload.hpp"

namespace numagauge::preload {

std::atomic<char> intercepting{0};
std::atomic<int> threads_starting{0};

#ifndef __x86_64__

void start_next_touch() {}
void adopt_thread() {}
void note_creation(bool /*under_way*/) {}

#else

// From gate.cpp and the linker.
extern "C" __attribute__((visibility("hidden"))) const char numagauge_gate[], numagauge_gate_end[],
    numagauge_stubs[], __ehdr_start[], _end[];
extern "C" __attribute__((visibility("hidden"))) std::atomic<Address> numagauge_returns[4096];

namespace {

constexpr Address kSignalStack = 256 << 10;
constexpr int kSetDispatch = 59;    // PR_SET_SYSCALL_USER_DISPATCH
constexpr int kDispatchedCode = 2;  // SYS_USER_DISPATCH
constexpr long kCallsUntilSettled = 100'000;

// What arming must know of a thread that is already running.
struct Thread {
  std::atomic<long> id;
  Address control_block;
  Span signal_stack;
  Span own_stack;  // ours, for threads that have none; kept for the slot's next thread
  std::array<Span, 16> buffers;  // of its last few calls, one of which may still be waiting
  std::atomic<unsigned> calls;
  std::atomic<bool> in_unknown_call;
  unsigned calls_when_seen_running;
};

std::array<Thread, Settings::kMostSeats> threads;
std::atomic<std::size_t> threads_used{0};
std::atomic<long> calls_since_fault{0};
thread_local Thread* self = nullptr;
thread_local bool creating = false;
thread_local Address last_fault = 0;

bool is_alive(long id) { return id != 0 && call(SYS_tgkill, call(SYS_getpid), id, 0) == 0; }

void wait_while_arming() {
  while (phase == Phase::arming) call(SYS_sched_yield);
}

void on_fault(int signal, siginfo_t* info, void* context) {
  wait_while_arming();
  const auto address = reinterpret_cast<Address>(info->si_addr);
  // Another thread may have opened the chunk meanwhile, so a fault is real only the second time.
  if (info->si_code == SEGV_ACCERR && was_armed(address) && last_fault != address) {
    last_fault = address;
    calls_since_fault = 0;
    open_span({address, address + 1}, true);
    return;
  }
  last_fault = 0;
  pass_on(signal, info, context);
}

Address stub_for(Address return_address) {
  for (std::size_t probe = 0; probe < 4096; ++probe) {
    const std::size_t site = (return_address + probe) % 4096;
    Address seen = 0;
    if (numagauge_returns[site].compare_exchange_strong(seen, return_address) ||
        seen == return_address)
      return reinterpret_cast<Address>(numagauge_stubs) + 8 * site;
  }
  return 0;
}

// Calls that concern the threads themselves.
Effect effect_on_thread(long number, const std::array<Address, 6>& arguments) {
  if (number == SYS_sigaltstack) {
    stack_t stack{};
    if (arguments[0] != 0 && !peek(arguments[0], &stack, sizeof(stack))) return {Effect::unsafe};
    if (arguments[0] != 0)
      self->signal_stack = {reinterpret_cast<Address>(stack.ss_sp),
                            reinterpret_cast<Address>(stack.ss_sp) + stack.ss_size};
    return {Effect::remaps, {self->signal_stack, {arguments[1], arguments[1] + sizeof(stack)}}};
  }
  constexpr long kClone3 = 435;
  if (number != SYS_clone && number != kClone3) return effect_of(number, arguments);
  // clone3's flags are its structure's first word, and its stack the sixth and seventh.
  std::array<Address, 7> words{arguments[0], 0, 0, 0, 0, arguments[1], 0};
  if (number == kClone3 && !peek(arguments[0], words.data(), sizeof(words)))
    return {Effect::unsafe};
  if (!creating)
    return {(words[0] & (CLONE_VM | CLONE_VFORK)) == CLONE_VM ? Effect::unsafe : Effect::unknown};
  // The stack may be a reused one, or a part of the heap, with the thread's control block on top.
  open_region_at(words[5] + words[6] - 1);
  return {Effect::remaps, {Span{words[5] + words[6], words[5] + words[6] + (64 << 10)}}};
}

void prepare_call(long number, const std::array<Address, 6>& arguments) {
  // Either arming sees this mark, or this thread sees that arming has begun.
  self->in_unknown_call = true;
  wait_while_arming();
  const Effect effect = effect_on_thread(number, arguments);
  const unsigned turn = self->calls++ % 4;
  for (std::size_t index = 0; index < effect.spans.size(); ++index)
    self->buffers[4 * turn + index] = effect.spans[index];
  if (effect.kind == Effect::plain) self->in_unknown_call = false;
  wait_while_arming();
  if (effect.kind == Effect::unsafe ||
      (effect.kind == Effect::unknown && phase != Phase::watching)) {
    disarm("it made a system call that cannot be followed", number);
    return;
  }
  for (const Span& span : effect.spans) open_span(span, effect.kind == Effect::plain);
  // Chunks that nobody wants would otherwise slow every call down for good.
  if (phase == Phase::armed && self->calls % 64 == 0 &&
      calls_since_fault.fetch_add(64) > kCallsUntilSettled)
    disarm(nullptr);
}

void on_system_call(int signal, siginfo_t* info, void* context) {
  if (info->si_code != kDispatchedCode) {
    pass_on(signal, info, context);
    return;
  }
  auto& state = *static_cast<ucontext_t*>(context);
  auto& registers = state.uc_mcontext.gregs;
  const long number = registers[REG_RAX];
  const auto word = [&](int name) { return static_cast<Address>(registers[name]); };
  const std::array<Address, 6> arguments{word(REG_RDI), word(REG_RSI), word(REG_RDX),
                                         word(REG_R10), word(REG_R8),  word(REG_R9)};
  wait_while_arming();
  if (long result = 0;
      (number == SYS_rt_sigaction || number == SYS_rt_sigprocmask) &&
      emulate_signal_call(number, arguments, *reinterpret_cast<std::uint64_t*>(&state.uc_sigmask),
                          result)) {
    registers[REG_RAX] = result;
    return;
  }
  // Anything but the `syscall` instruction, or a full table, is simply run again after disarming.
  const Address stub = info->si_arch == 0xc000003e ? stub_for(word(REG_RIP)) : 0;
  if (stub == 0 || number == SYS_rt_sigaction || number == SYS_rt_sigprocmask) {
    disarm("it made a system call that cannot be followed", number);
    registers[REG_RIP] -= 2;
    return;
  }
  prepare_call(number, arguments);
  registers[REG_RIP] = static_cast<greg_t>(stub);
}

// Nothing tells when a call has returned, but a thread that is found running twice has left it.
bool may_be_in_unknown_call(Thread& thread) {
  if (!thread.in_unknown_call) return false;
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "/proc/self/task/%ld/syscall", thread.id.load());
  const long file = call(SYS_openat, AT_FDCWD, text.data(), O_RDONLY | O_CLOEXEC);
  const bool running = call(SYS_read, file, text.data(), 1) == 1 && text[0] == 'r';
  call(SYS_close, file);
  const bool again = running && thread.calls_when_seen_running == thread.calls;
  thread.calls_when_seen_running = running ? thread.calls.load() : ~0U;
  return !again;
}

// False if it has to be tried again.
bool try_to_arm() {
  Phase watching = Phase::watching;
  if (!phase.compare_exchange_strong(watching, Phase::arming)) return true;
  bool quiet = threads_starting == 0;
  for (std::size_t index = 0; index < threads_used; ++index) {
    if (is_alive(threads[index].id) && may_be_in_unknown_call(threads[index])) quiet = false;
  }
  if (!quiet) {
    phase = Phase::watching;
    return false;
  }
  note_regions();
  spare({reinterpret_cast<Address>(__ehdr_start), reinterpret_cast<Address>(_end)});
  // The kernel writes to a thread's control block at any time, and our own variables lie below it.
  const auto own_block = reinterpret_cast<Address>(pthread_self());
  const Address below = own_block - reinterpret_cast<Address>(&self);
  for (std::size_t index = 0; index < threads_used; ++index) {
    const Thread& thread = threads[index];
    spare(thread.own_stack);
    if (!is_alive(thread.id)) continue;

    if (thread.id != call(SYS_getpid)) spare_stack_below(thread.control_block);
    spare({thread.control_block - below - 4096, thread.control_block + 8192});
    spare(thread.signal_stack);
    for (const Span& buffer : thread.buffers) spare(buffer);
  }
  protect_regions();
  return true;
}

void* arm_later(void* /*unused*/) {
  pause_for(settings().arm_after);
  while (phase == Phase::idle) pause_for(1e-3);
  // As it ends, libc has this thread write to the stacks of ended threads, which may be armed.
  adopt_thread();
  for (int attempt = 0; !try_to_arm(); ++attempt) {
    if (attempt == 500) disarm("a thread stayed in a system call that cannot be followed");
    pause_for(0.02);
  }
  return nullptr;
}

bool is_single_threaded() {
  struct stat folder{};
  return call(SYS_stat, "/proc/self/task", &folder) == 0 && folder.st_nlink == 3;
}

void watch_caller() {
  if (phase == Phase::done && intercepting == 0) return;
  const long id = call(SYS_gettid);
  for (std::size_t index = 0; self == nullptr && index < threads.size(); ++index) {
    long seen = threads[index].id;
    if ((seen != id && is_alive(seen)) || !threads[index].id.compare_exchange_strong(seen, id))
      continue;
    self = &threads[index];
    for (std::size_t used = threads_used;
         used <= index && !threads_used.compare_exchange_weak(used, index + 1);) {
    }
  }
  if (self == nullptr || call(SYS_prctl, kSetDispatch, 1, numagauge_gate,
                              numagauge_gate_end - numagauge_gate, &intercepting) != 0) {
    disarm("a thread's system calls could not be intercepted");
    return;
  }
  self->control_block = reinterpret_cast<Address>(pthread_self());
  self->in_unknown_call = false;
  // A thread may switch to a stack in armed memory, where no signal could be delivered.
  stack_t stack{};
  call(SYS_sigaltstack, nullptr, &stack);
  self->signal_stack = {reinterpret_cast<Address>(stack.ss_sp),
                        reinterpret_cast<Address>(stack.ss_sp) + stack.ss_size};
  if ((stack.ss_flags & SS_DISABLE) == 0) return;
  if (self->own_stack.begin == 0) {
    const long start = call(SYS_mmap, 0, kSignalStack, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start < 0) return;
    self->own_stack = {static_cast<Address>(start), start + kSignalStack};
  }
  stack = {reinterpret_cast<void*>(self->own_stack.begin), 0, kSignalStack};
  call(SYS_sigaltstack, &stack, nullptr);
}

}  // namespace

void note_creation(bool under_way) { creating = under_way; }

void adopt_thread() {
  if (intercepting == 0) return;
  // Between enabling interception and unblocking SIGSYS, no handler of the program may run.
  without_signals(watch_caller);
}

void start_next_touch() {
  // Registered this late, it runs before the handlers with which programs close standard error.
  std::atexit(report);
  // A helper that has just been joined may still be on its way out.
  for (int attempt = 0; attempt < 50 && !is_single_threaded(); ++attempt) pause_for(1e-3);
  if (!is_single_threaded()) {
    tally.ended_by = "it has threads that did not come from pthread_create";
    phase = Phase::done;
    return;
  }
  // The child of a fork has no interception, and a fork while armed has disarmed first.
  pthread_atfork(nullptr, nullptr, [] {
    phase = Phase::done;
    intercepting = 0;
  });
  pthread_t timer{};
  const bool later =
      settings().arm_after > 0 && start_helper(&timer, arm_later) && pthread_detach(timer) == 0;
  without_signals([later] {
    take_signals(on_fault, on_system_call);
    intercepting = 1;
    ++threads_starting;
    phase = Phase::watching;
    watch_caller();
    --threads_starting;
    if (!later) try_to_arm();
  });
}

#endif

}  // namespace numagauge::preload
