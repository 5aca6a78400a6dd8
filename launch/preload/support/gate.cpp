#include "launch/preload/support/kernel.hpp"

#ifdef __x86_64__

#include <atomic>

#include "launch/preload/support/gate.hpp"

// There are 4096 stubs of 8 bytes, and each jumps through its own entry of numagauge_returns. The
// unwinding rule finds that entry through the displacement of the jump, so that a debugger shows
// the stack of a thread that waits in a stub.
asm(R"(
  .bss
  .p2align 3
  .globl numagauge_returns
  .hidden numagauge_returns
numagauge_returns:
  .zero 8 * 4096

  .text
  .p2align 3
  .globl numagauge_stubs, numagauge_call, numagauge_restorer, numagauge_gate_end
  .hidden numagauge_stubs, numagauge_call, numagauge_restorer, numagauge_gate_end
numagauge_stubs:
  .cfi_startproc simple
  .cfi_def_cfa %rsp, 0
  .cfi_escape 0x10, 16, 13, 0x80, 0, 0x09, 0xf8, 0x1a, 0x23, 4, 0x12, 0x94, 4, 0x22, 0x23, 4
  .set site, 0
  .rept 4096
  syscall
  jmp *numagauge_returns + 8 * site(%rip)
  .set site, site + 1
  .endr
  .cfi_endproc

numagauge_call:
  .cfi_startproc
  mov %rdi, %rax
  mov %rsi, %rdi
  mov %rdx, %rsi
  mov %rcx, %rdx
  mov %r8, %r10
  mov %r9, %r8
  mov 8(%rsp), %r9
  syscall
  ret
  .cfi_endproc

  # Unwinders know a signal frame by exactly these bytes.
  nop
numagauge_restorer:
  movq $15, %rax
  syscall
  nop
numagauge_gate_end:
)");

#pragma GCC visibility push(hidden)
extern "C" const char numagauge_stubs[];
extern "C" const char numagauge_gate_end[];
extern "C" std::atomic<std::uintptr_t> numagauge_returns[];
#pragma GCC visibility pop

namespace numagauge::preload {
namespace {

constexpr std::size_t kStubs = 4096;
constexpr Bytes kStubSize = 8;

}  // namespace

Span gate() { return {address_of(numagauge_stubs), address_of(numagauge_gate_end)}; }

// numagauge_returns is a hash table with linear probing, from which nothing is ever removed.
Address stub_for(Address return_address) {
  for (std::size_t probe = 0; probe < kStubs; ++probe) {
    const std::size_t stub = (return_address + probe) % kStubs;
    Address owner = 0;
    const bool was_free = numagauge_returns[stub].compare_exchange_strong(owner, return_address);
    if (was_free || owner == return_address) return gate().begin + stub * kStubSize;
  }
  return 0;
}

void leave_stub(ucontext_t& context) {
  greg_t& position = context.uc_mcontext.gregs[REG_RIP];
  const Address offset = static_cast<Address>(position) - gate().begin;
  if (offset >= kStubs * kStubSize) return;
  const bool call_is_ahead = offset % kStubSize == 0;
  position = static_cast<greg_t>(numagauge_returns[offset / kStubSize].load());
  if (call_is_ahead) position -= kCallLength;
}

}  // namespace numagauge::preload

#else

#include <unistd.h>

#include <cerrno>

#include "launch/preload/support/interpose.hpp"

// Other processors have no interception, so libc's way into the kernel serves.
extern "C" long numagauge_call(long number, long a, long b, long c, long d, long e, long f) {
  const numagauge::preload::KeepErrno keep_errno;
  const long result = NUMAGAUGE_NEXT(syscall)(number, a, b, c, d, e, f);
  return result == -1 ? -errno : result;
}

#endif
