// A signal's frame reaches from the handler's return address, just below the context, up to the top
// of the alternate stack. It holds one pointer into itself: to the floating-point registers.
#include "launch/preload/next_touch/signal_frame.hpp"

#include <cstring>

#include "launch/preload/next_touch/signal_stacks.hpp"

// Sets the stack pointer and jumps to the handler, whose three arguments are already in place.
extern "C" [[noreturn]] void numagauge_enter_handler(int signal, std::uintptr_t info,
                                                     std::uintptr_t context, std::uintptr_t stack,
                                                     void (*handler)(int, siginfo_t*, void*));
asm(R"(
  .text
  .globl numagauge_enter_handler
  .hidden numagauge_enter_handler
numagauge_enter_handler:
  mov %rcx, %rsp
  jmp *%r8
)");

namespace numagauge::preload {

namespace {

// A function may keep data this far below its stack pointer.
constexpr Bytes kRedZone = 128;
constexpr Bytes kRegisterAlignment = 64;

// Where the frame is to end, unless it is to stay where it is.
std::optional<Address> new_end_of(Span frame, Span alternate, unsigned long flags,
                                  const ucontext_t& context) {
  const auto interrupted = static_cast<Address>(context.uc_mcontext.gregs[REG_RSP]);
  const bool was_switched = alternate.contains(frame.begin) && !alternate.contains(interrupted);
  if (!was_switched) return std::nullopt;
  if ((flags & SA_ONSTACK) == 0) return interrupted - kRedZone;

  const std::optional<Span> seeming = seeming_signal_stack(context);
  if (!seeming) return std::nullopt;
  if (seeming->is_empty() || seeming->contains(interrupted)) return interrupted - kRedZone;
  if (frame.size() + kRegisterAlignment > seeming->size()) return std::nullopt;
  return seeming->end;
}

}  // namespace

void call_on_programs_stack(void (*handler)(int, siginfo_t*, void*), unsigned long flags,
                            int signal, siginfo_t* info, ucontext_t& context) {
  const Span alternate = Span::at(address_of(context.uc_stack.ss_sp), context.uc_stack.ss_size);
  const Span frame{address_of(&context) - sizeof(Address), alternate.end};
  const std::optional<Address> new_end = new_end_of(frame, alternate, flags, context);
  if (!new_end) {
    handler(signal, info, &context);
    return;
  }

  // The difference may wrap around, and adding it then wraps back.
  const Address shift = (*new_end - frame.end) & ~(kRegisterAlignment - 1);
  // If that stack is armed, this faults like any other write.
  std::memcpy(reinterpret_cast<void*>(frame.begin + shift), reinterpret_cast<void*>(frame.begin),
              frame.size());
  auto& copy = *reinterpret_cast<ucontext_t*>(address_of(&context) + shift);
  if (copy.uc_mcontext.fpregs != nullptr) {
    copy.uc_mcontext.fpregs =
        reinterpret_cast<fpregset_t>(address_of(copy.uc_mcontext.fpregs) + shift);
  }
  numagauge_enter_handler(signal, address_of(info) + shift, address_of(&copy), frame.begin + shift,
                          handler);
}

}  // namespace numagauge::preload
