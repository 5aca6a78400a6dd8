// What a system call does with the caller's memory. The kernel answers EFAULT for armed memory
// instead of faulting, so a call's buffers are opened first; any call not listed here disarms all.
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "launch/preload/preload.hpp"

#ifdef __x86_64__

namespace numagauge::preload {
namespace {

// Covers a path, and every fixed structure of the calls below.
constexpr Address kSmall = 4096;

Span span_of(Address start, Address size) {
  return start == 0 ? Span{} : Span{start, start + size < start ? ~Address{0} : start + size};
}

// Up to three buffers; calls with more are rare.
Effect vectored(Address list, Address count) {
  Effect effect{Effect::plain, {span_of(list, count * sizeof(iovec))}};
  std::array<iovec, 3> buffers{};
  if (count > buffers.size() || !peek(list, buffers.data(), count * sizeof(iovec)))
    return {Effect::unknown};
  for (std::size_t index = 0; index < count; ++index)
    effect.spans[index + 1] =
        span_of(reinterpret_cast<Address>(buffers[index].iov_base), buffers[index].iov_len);
  return effect;
}

}  // namespace

bool peek(Address from, void* to, std::size_t size) {
  open_span(span_of(from, size), false);
  const iovec local{to, size};
  const iovec remote{reinterpret_cast<void*>(from), size};
  return call(SYS_process_vm_readv, call(SYS_gettid), &local, 1, &remote, 1, 0) ==
         static_cast<long>(size);
}

Effect effect_of(long number, const std::array<Address, 6>& arguments) {
  const auto small = [&](std::size_t index) { return span_of(arguments[index], kSmall); };
  const auto sized = [&](std::size_t index, std::size_t size) {
    return span_of(arguments[index], arguments[size]);
  };
  const auto plain = [](auto... spans) { return Effect{Effect::plain, {spans...}}; };
  // clang-format off
  switch (number) {
    case SYS_close: case SYS_lseek: case SYS_sched_yield: case SYS_getpid: case SYS_gettid: case SYS_getppid:
    case SYS_getuid: case SYS_geteuid: case SYS_getgid: case SYS_getegid: case SYS_dup: case SYS_dup2: case SYS_dup3:
    case SYS_fsync: case SYS_fdatasync: case SYS_ftruncate: case SYS_fadvise64: case SYS_fallocate: case SYS_flock:
    case SYS_kill: case SYS_tgkill: case SYS_alarm: case SYS_pause: case SYS_umask: case SYS_membarrier:
    case SYS_eventfd2: case SYS_epoll_create1: case SYS_socket: case SYS_exit: case SYS_exit_group:
    case SYS_rt_sigreturn: case SYS_restart_syscall: case SYS_set_robust_list: case SYS_fchmod:
      return {};
    case SYS_read: case SYS_write: case SYS_pread64: case SYS_pwrite64: case SYS_getdents64:
      return plain(sized(1, 2));
    case SYS_getrandom: case SYS_getcwd:
      return plain(sized(0, 1));
    case SYS_readv: case SYS_writev: case SYS_preadv: case SYS_pwritev:
      return vectored(arguments[1], arguments[2]);
    case SYS_sched_getaffinity: case SYS_sched_setaffinity:
      return plain(sized(2, 1));
    case SYS_open: case SYS_access: case SYS_unlink: case SYS_mkdir: case SYS_pipe: case SYS_pipe2: case SYS_uname:
    case SYS_sysinfo: case SYS_times: case SYS_time:
      return plain(small(0));
    case SYS_openat: case SYS_fstat: case SYS_fstatfs: case SYS_faccessat: case SYS_unlinkat: case SYS_getrusage:
    case SYS_clock_gettime: case SYS_clock_getres:
      return plain(small(1));
    case SYS_stat: case SYS_lstat: case SYS_statfs: case SYS_rename: case SYS_nanosleep: case SYS_gettimeofday:
    case SYS_getcpu: case SYS_readlink:
      return plain(small(0), small(1));
    case SYS_newfstatat: case SYS_readlinkat: case SYS_setitimer:
      return plain(small(1), small(2));
    case SYS_clock_nanosleep: case SYS_prlimit64:
      return plain(small(2), small(3));
    case SYS_statx:
      return plain(small(1), small(4));
    case SYS_wait4:
      return plain(small(1), small(3));
    case SYS_rt_sigtimedwait:
      return plain(small(0), small(1), small(2));
    case SYS_fcntl:
      return plain(small(2));
    case SYS_poll:
      return plain(span_of(arguments[0], static_cast<unsigned>(arguments[1]) * Address{8}));
    case SYS_epoll_wait:
      return plain(span_of(arguments[1], static_cast<unsigned>(arguments[2]) * Address{12}));
    case SYS_futex:
      return (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAKE ? plain(span_of(arguments[0], 4)) : plain(span_of(arguments[0], 4), span_of(arguments[3], 16), span_of(arguments[4], 4));
    case SYS_ioctl:
      // Terminals' requests, as isatty makes them, point to one small structure.
      return (arguments[1] >> 8 & 0xffffff) == 'T' ? plain(small(2)) : Effect{Effect::unknown};
    case SYS_mmap:
      return (arguments[3] & MAP_FIXED) == 0 ? Effect{} : Effect{Effect::remaps, {sized(0, 1)}};
    case SYS_munmap: case SYS_mprotect: case SYS_madvise: case SYS_mlock: case SYS_munlock: case SYS_msync:
      return {Effect::remaps, {sized(0, 1)}};
    case SYS_mremap:
      return {Effect::remaps, {sized(0, 1), (arguments[3] & MREMAP_FIXED) == 0 ? Span{} : sized(4, 2)}};
    case SYS_brk:
      return arguments[0] == 0 ? Effect{} : Effect{Effect::remaps, {Span{arguments[0], static_cast<Address>(call(SYS_brk, 0))}}};
    // With a signal mask of their own, these could block our signals in a handler.
    case SYS_ppoll:
      return {arguments[3] == 0 ? Effect::unknown : Effect::unsafe};
    case SYS_epoll_pwait:
      return {arguments[4] == 0 ? Effect::unknown : Effect::unsafe};
    case SYS_pselect6: {
      Address mask = 0;
      return {arguments[5] == 0 || (peek(arguments[5], &mask, sizeof(mask)) && mask == 0) ? Effect::unknown : Effect::unsafe};
    }
    // These change the rules for later calls, or leave the kernel holding pointers.
    case SYS_rt_sigsuspend: case SYS_seccomp: case SYS_ptrace: case SYS_userfaultfd: case SYS_io_setup:
    case SYS_arch_prctl: case 425 /* io_uring_setup */: case 441 /* epoll_pwait2 */:
      return {Effect::unsafe};
    case SYS_prctl:
      return arguments[0] == 15 || arguments[0] == 16 /* a thread's name */ ? plain(small(1)) : Effect{Effect::unsafe};
    default:
      return {Effect::unknown};
  }
  // clang-format on
}

}  // namespace numagauge::preload

#endif
