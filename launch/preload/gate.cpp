// The one range of code from which system calls are not intercepted.
//
// An intercepted call is not carried out in the signal handler. The handler sends the thread on to
// a stub here that makes the very same call, with the thread's own registers, stack and signal
// mask, and jumps back. So clone, sigreturn and calls that block or are interrupted need no
// emulation.
#include "launch/preload/preload.hpp"

#ifdef __x86_64__

// The unwinding rule reads a stub's return address through the displacement of its jump, so that a
// thread can be cancelled while it waits there.
asm(R"(
  .bss
  .p2align 3
  .globl numagauge_returns
  .hidden numagauge_returns
numagauge_returns:
  .zero 8 * 4096

  .text
  .p2align 3
  .globl numagauge_gate, numagauge_stubs, numagauge_call, numagauge_restorer, numagauge_gate_end
  .hidden numagauge_gate, numagauge_stubs, numagauge_call, numagauge_restorer, numagauge_gate_end
numagauge_gate:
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

#else

#include <unistd.h>

#include <cerrno>

extern "C" long numagauge_call(long number, long a, long b, long c, long d, long e, long f) {
  const int saved = errno;
  const long result = NUMAGAUGE_NEXT(syscall)(number, a, b, c, d, e, f);
  const long outcome = result == -1 ? -errno : result;
  errno = saved;
  return outcome;
}

#endif
