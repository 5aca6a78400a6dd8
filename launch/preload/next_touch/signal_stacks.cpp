#include "launch/preload/next_touch/signal_stacks.hpp"

#include <sys/mman.h>

#include "launch/preload/next_touch/life_cycle.hpp"
#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/support/interpose.hpp"

namespace numagauge::preload {
namespace {

// Once the relays are gone, the program's handlers with SA_ONSTACK run there too.
constexpr Bytes kOurStackSize = 256 * kKiB;
// A signal's frame takes up to 12 KiB, and one of ours may come on top of one of the program's.
constexpr Bytes kLeastStackSize = 32 * kKiB;

constexpr stack_t kNoStack{.ss_flags = SS_DISABLE};

// It means something only while our stack is in force.
constinit thread_local stack_t seeming_stack = kNoStack;

Span span_of(const stack_t& stack) { return Span::at(address_of(stack.ss_sp), stack.ss_size); }

stack_t our_stack(const Thread& thread) {
  const Span span = thread.our_signal_stack;
  return {.ss_sp = reinterpret_cast<void*>(span.begin), .ss_size = span.size()};
}

bool is_our_stack(const stack_t& stack) {
  return this_thread != nullptr && stack.ss_sp == our_stack(*this_thread).ss_sp;
}

stack_t real_stack() {
  stack_t stack{};
  call(SYS_sigaltstack, nullptr, &stack);
  return stack;
}

// A stack that is switched off has the size 0.
bool replace_small_stack(const Thread& caller) {
  const stack_t real = real_stack();
  if (real.ss_size >= kLeastStackSize) return true;
  seeming_stack = real;
  const stack_t ours = our_stack(caller);
  return call(SYS_sigaltstack, &ours, nullptr) == 0;
}

stack_t describe_seeming_stack() {
  stack_t stack = seeming_stack;
  if (span_of(stack).contains(address_of(&stack))) stack.ss_flags |= SS_ONSTACK;
  return stack;
}

int set_signal_stack(const stack_t* stack, stack_t* old) {
  const stack_t seemed = describe_seeming_stack();
  if (stack != nullptr) watch_callers_signals();
  const int result = NUMAGAUGE_NEXT(sigaltstack)(stack, old);
  if (result != 0) return result;
  if (old != nullptr && is_our_stack(*old)) *old = seemed;
  const bool is_watched = has_seeming_mask();
  if (stack != nullptr && is_watched) replace_small_stack(*this_thread);
  return 0;
}

}  // namespace

bool ensure_signal_stack(Thread& caller) {
  if (caller.our_signal_stack.is_empty()) {
    const long start = call(SYS_mmap, 0, kOurStackSize, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (start < 0) return false;
    caller.our_signal_stack = Span::at(start, kOurStackSize);
  }
  caller.signal_stack = span_of(real_stack());
  caller.requested_signal_stack = {};
  return caller.signal_stack.size() >= kLeastStackSize || replace_small_stack(caller);
}

// The kernel installs the stack in the context when our handler returns.
void note_signal_stack(ucontext_t& context) {
  if (this_thread == nullptr) return;
  if (context.uc_stack.ss_size == 0) {
    seeming_stack = kNoStack;
    context.uc_stack = our_stack(*this_thread);
  }
  this_thread->signal_stack = span_of(context.uc_stack);
}

std::optional<Span> seeming_signal_stack(const ucontext_t& context) {
  if (!is_our_stack(context.uc_stack)) return std::nullopt;
  return span_of(seeming_stack);
}

void give_signal_stack_back() {
  if (is_our_stack(real_stack())) call(SYS_sigaltstack, &seeming_stack, nullptr);
}

}  // namespace numagauge::preload

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
NUMAGAUGE_EXPORT int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
  return numagauge::preload::set_signal_stack(stack, old);
}
