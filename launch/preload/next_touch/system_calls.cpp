#include "launch/preload/next_touch/system_calls.hpp"

#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "launch/preload/next_touch/program_memory.hpp"

namespace numagauge::preload {
namespace {

using Visit = void (*)(Span);

// This covers a path, a mask of nodes, and every fixed structure of the calls below.
constexpr Bytes kSmallSize = PATH_MAX;
// Older headers lack these.
constexpr long kIoUringSetup = 425;
constexpr long kIoUringEnter = 426;
constexpr long kPidfdOpen = 434;
constexpr long kCloseRange = 436;
constexpr long kFaccessat2 = 439;
constexpr long kEpollPwait2 = 441;

// A buffer, by the positions of the arguments that describe it.
struct Buffer {
  enum class Shape { none, small, bytes, items, vectors };
  Shape shape = Shape::none;
  int start = 0;
  int count = 0;
  Bytes item_size = 0;
};

constexpr Buffer small(int start) { return {Buffer::Shape::small, start}; }
constexpr Buffer bytes(int start, int size) { return {Buffer::Shape::bytes, start, size}; }
// The count is an int, so the upper half of its register means nothing.
constexpr Buffer items(int start, int count, Bytes item_size) {
  return {Buffer::Shape::items, start, count, item_size};
}
constexpr Buffer vectors(int start, int count) { return {Buffer::Shape::vectors, start, count}; }

struct KnownCall {
  long number;
  std::array<Buffer, 4> buffers{};
  CallKind kind = CallKind::known;
};

constexpr CallKind kRemaps = CallKind::remaps;

// A call without buffers here either has none, or has them listed by visit_irregular_buffers.
// clang-format off
constexpr auto kKnownCalls = std::to_array<KnownCall>({
    // Threads, time and signals.
    {SYS_futex}, {SYS_sched_yield}, {SYS_membarrier}, {SYS_exit}, {SYS_exit_group}, {SYS_pause}, {SYS_alarm},
    {SYS_kill}, {SYS_tkill}, {SYS_tgkill}, {SYS_rt_sigreturn}, {SYS_sigaltstack, {small(0), small(1)}},
    {SYS_rt_sigpending, {small(0)}}, {SYS_rt_sigsuspend, {small(0)}},
    {SYS_rt_sigtimedwait, {small(0), small(1), small(2)}},
    {SYS_rt_sigqueueinfo, {small(2)}}, {SYS_rt_tgsigqueueinfo, {small(3)}}, {SYS_signalfd4, {small(1)}},
    {SYS_nanosleep, {small(0), small(1)}}, {SYS_clock_nanosleep, {small(2), small(3)}},
    {SYS_clock_gettime, {small(1)}}, {SYS_clock_getres, {small(1)}}, {SYS_time, {small(0)}},
    {SYS_gettimeofday, {small(0), small(1)}}, {SYS_times, {small(0)}}, {SYS_getrusage, {small(1)}},
    {SYS_getitimer, {small(1)}}, {SYS_setitimer, {small(1), small(2)}},
    {SYS_timer_create, {small(1), small(2)}}, {SYS_timer_settime, {small(2), small(3)}},
    {SYS_timer_gettime, {small(1)}}, {SYS_timer_getoverrun}, {SYS_timer_delete},
    {SYS_timerfd_create}, {SYS_timerfd_settime, {small(2), small(3)}}, {SYS_timerfd_gettime, {small(1)}},
    {SYS_sched_getaffinity, {items(2, 1, 1)}}, {SYS_sched_setaffinity, {items(2, 1, 1)}},
    {SYS_sched_getparam, {small(1)}}, {SYS_sched_setparam, {small(1)}}, {SYS_sched_getscheduler},
    {SYS_sched_setscheduler, {small(2)}}, {SYS_sched_get_priority_max}, {SYS_sched_get_priority_min},
    {SYS_getpriority}, {SYS_setpriority}, {SYS_getcpu, {small(0), small(1)}},

    // The process.
    {SYS_getpid}, {SYS_gettid}, {SYS_getppid}, {SYS_getpgrp}, {SYS_getpgid}, {SYS_setpgid}, {SYS_getsid},
    {SYS_getuid}, {SYS_geteuid}, {SYS_getgid}, {SYS_getegid}, {SYS_umask}, {kPidfdOpen},
    {SYS_uname, {small(0)}}, {SYS_sysinfo, {small(0)}}, {SYS_getrandom, {bytes(0, 1)}},
    {SYS_getrlimit, {small(1)}}, {SYS_setrlimit, {small(1)}}, {SYS_prlimit64, {small(2), small(3)}},
    {SYS_wait4, {small(1), small(3)}}, {SYS_waitid, {small(2), small(4)}}, {SYS_prctl, {small(1)}},
    {SYS_process_vm_readv, {vectors(1, 2), vectors(3, 4)}},
    {SYS_process_vm_writev, {vectors(1, 2), vectors(3, 4)}},

    // Memory.
    {SYS_mmap, {}, kRemaps}, {SYS_brk, {}, kRemaps}, {SYS_mremap, {bytes(0, 1)}, kRemaps},
    {SYS_munmap, {bytes(0, 1)}, kRemaps}, {SYS_mprotect, {bytes(0, 1)}, kRemaps},
    {SYS_madvise, {bytes(0, 1)}, kRemaps}, {SYS_msync, {bytes(0, 1)}, kRemaps},
    {SYS_mlock, {bytes(0, 1)}, kRemaps}, {SYS_munlock, {bytes(0, 1)}, kRemaps},
    {SYS_mbind, {bytes(0, 1), small(3)}, kRemaps}, {SYS_set_mempolicy, {small(1)}},
    {SYS_get_mempolicy, {small(0), small(1), small(3)}}, {SYS_memfd_create, {small(0)}},
    {SYS_shmget}, {SYS_shmdt}, {SYS_shmctl, {small(2)}},

    // Descriptors.
    {SYS_read, {bytes(1, 2)}}, {SYS_pread64, {bytes(1, 2)}}, {SYS_write, {bytes(1, 2)}},
    {SYS_pwrite64, {bytes(1, 2)}}, {SYS_readv, {vectors(1, 2)}}, {SYS_preadv, {vectors(1, 2)}},
    {SYS_preadv2, {vectors(1, 2)}}, {SYS_writev, {vectors(1, 2)}}, {SYS_pwritev, {vectors(1, 2)}},
    {SYS_pwritev2, {vectors(1, 2)}}, {SYS_getdents64, {items(1, 2, 1)}}, {SYS_sendfile, {small(2)}},
    {SYS_splice, {small(1), small(3)}}, {SYS_copy_file_range, {small(1), small(3)}},
    {SYS_close}, {kCloseRange}, {SYS_lseek}, {SYS_dup}, {SYS_dup2}, {SYS_dup3}, {SYS_flock},
    {SYS_fsync}, {SYS_fdatasync}, {SYS_sync_file_range}, {SYS_ftruncate}, {SYS_fallocate},
    {SYS_fadvise64}, {SYS_readahead}, {SYS_fchmod}, {SYS_fchown}, {SYS_fchdir},
    {SYS_fcntl, {small(2)}}, {SYS_ioctl, {small(2)}}, {SYS_fstat, {small(1)}}, {SYS_fstatfs, {small(1)}},
    {SYS_pipe, {small(0)}}, {SYS_pipe2, {small(0)}}, {SYS_eventfd2},

    // Paths.
    {SYS_open, {small(0)}}, {SYS_creat, {small(0)}}, {SYS_openat, {small(1)}}, {SYS_access, {small(0)}},
    {SYS_faccessat, {small(1)}}, {kFaccessat2, {small(1)}}, {SYS_stat, {small(0), small(1)}},
    {SYS_lstat, {small(0), small(1)}}, {SYS_statfs, {small(0), small(1)}},
    {SYS_newfstatat, {small(1), small(2)}}, {SYS_statx, {small(1), small(4)}},
    {SYS_readlink, {small(0), small(1)}}, {SYS_readlinkat, {small(1), small(2)}},
    {SYS_getcwd, {bytes(0, 1)}}, {SYS_chdir, {small(0)}}, {SYS_mkdir, {small(0)}}, {SYS_mkdirat, {small(1)}},
    {SYS_rmdir, {small(0)}}, {SYS_unlink, {small(0)}}, {SYS_unlinkat, {small(1)}},
    {SYS_rename, {small(0), small(1)}}, {SYS_renameat, {small(1), small(3)}},
    {SYS_renameat2, {small(1), small(3)}}, {SYS_link, {small(0), small(1)}},
    {SYS_symlink, {small(0), small(1)}}, {SYS_chmod, {small(0)}}, {SYS_fchmodat, {small(1)}},
    {SYS_truncate, {small(0)}}, {SYS_utimensat, {small(1), small(2)}},

    // Waiting for descriptors. A set of select's is taken to have a byte for each descriptor.
    {SYS_poll, {items(0, 1, sizeof(pollfd))}},
    {SYS_ppoll, {items(0, 1, sizeof(pollfd)), small(2), small(3)}},
    {SYS_select, {items(1, 0, 1), items(2, 0, 1), items(3, 0, 1), small(4)}},
    {SYS_pselect6, {items(1, 0, 1), items(2, 0, 1), items(3, 0, 1), small(4)}},
    {SYS_epoll_create}, {SYS_epoll_create1}, {SYS_epoll_ctl, {small(3)}},
    {SYS_epoll_wait, {items(1, 2, sizeof(epoll_event))}},
    {SYS_epoll_pwait, {items(1, 2, sizeof(epoll_event)), small(4)}},
    {kEpollPwait2, {items(1, 2, sizeof(epoll_event)), small(3), small(4)}},

    // Sockets.
    {SYS_socket}, {SYS_listen}, {SYS_shutdown}, {SYS_socketpair, {small(3)}}, {SYS_bind, {small(1)}},
    {SYS_connect, {small(1)}}, {SYS_accept, {small(1), small(2)}}, {SYS_accept4, {small(1), small(2)}},
    {SYS_getsockname, {small(1), small(2)}}, {SYS_getpeername, {small(1), small(2)}},
    {SYS_getsockopt, {small(3), small(4)}}, {SYS_setsockopt, {small(3)}},
    {SYS_sendto, {bytes(1, 2), small(4)}}, {SYS_recvfrom, {bytes(1, 2), small(4), small(5)}},
    {SYS_sendmsg, {small(1)}}, {SYS_recvmsg, {small(1)}},
});
// clang-format on

constexpr auto kLastingCalls = std::to_array<long>(
    {SYS_seccomp, SYS_ptrace, SYS_userfaultfd, SYS_io_setup, kIoUringSetup, kIoUringEnter});

const KnownCall* find_known(long number) {
  const auto* found = std::ranges::find(kKnownCalls, number, &KnownCall::number);
  return found == kKnownCalls.end() ? nullptr : found;
}

CallKind kind_of_prctl(int option) {
  constexpr int kSetDispatch = 59;
  if (option == PR_SET_SECCOMP || option == kSetDispatch) return CallKind::lasting;
  if (option == PR_SET_NAME || option == PR_GET_NAME) return CallKind::known;
  return CallKind::unknown;
}

// A process that shares the memory and runs beside the caller, as LeakSanitizer's tracer does, is
// not among the threads that a survey counts.
CallKind kind_of_clone(Address flags) {
  const bool shares_unseen = (flags & (CLONE_VM | CLONE_THREAD | CLONE_VFORK)) == CLONE_VM;
  return shares_unseen ? CallKind::lasting : CallKind::unknown;
}

// The requests of terminals and pipes, as isatty makes them, point to one small structure.
CallKind kind_of_ioctl(unsigned request) {
  const unsigned family = request >> CHAR_BIT;
  return family == 'T' ? CallKind::known : CallKind::unknown;
}

void visit_vectors(Address list, Address count, Visit visit) {
  if (count > IOV_MAX) return;  // the call fails
  visit(Span::at(list, count * sizeof(iovec)));
  for (Address index = 0; index < count; ++index) {
    const auto vector = peek<iovec>(list + index * sizeof(iovec));
    if (!vector) return;
    visit(Span::at(address_of(vector->iov_base), vector->iov_len));
  }
}

void visit_buffer(const Buffer& buffer, const Call& call, Visit visit) {
  const Address start = call.arguments[buffer.start];
  const Address count = call.arguments[buffer.count];
  switch (buffer.shape) {
    case Buffer::Shape::none:
      break;
    case Buffer::Shape::small:
      visit(Span::at(start, kSmallSize));
      break;
    case Buffer::Shape::bytes:
      visit(Span::at(start, count));
      break;
    case Buffer::Shape::items:
      visit(Span::at(start, static_cast<unsigned>(count) * buffer.item_size));
      break;
    case Buffer::Shape::vectors:
      visit_vectors(start, static_cast<unsigned>(count), visit);
      break;
  }
}

void visit_message(Address header, Visit visit) {
  const auto message = peek<msghdr>(header);
  if (!message) return;
  visit(Span::at(address_of(message->msg_name), message->msg_namelen));
  visit(Span::at(address_of(message->msg_control), message->msg_controllen));
  visit_vectors(address_of(message->msg_iov), message->msg_iovlen, visit);
}

// The registers of the arguments that an operation does not take hold anything.
void visit_futex(const std::array<Address, 6>& arguments, Visit visit) {
  const int operation = static_cast<int>(arguments[1]) & FUTEX_CMD_MASK;
  visit(Span::at(arguments[0], sizeof(int)));
  if (operation == FUTEX_WAKE) return;
  visit(Span::at(arguments[3], sizeof(timespec)));
  if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) return;
  visit(Span::at(arguments[4], sizeof(int)));
}

void visit_irregular_buffers(const Call& made, Visit visit) {
  const std::array<Address, 6>& arguments = made.arguments;
  switch (made.number) {
    case SYS_futex:
      visit_futex(arguments, visit);
      break;
    case SYS_sendmsg:
    case SYS_recvmsg:
      visit_message(arguments[1], visit);
      break;
    case SYS_mmap:
      if ((arguments[3] & MAP_FIXED) != 0) visit(Span::at(arguments[0], arguments[1]));
      break;
    case SYS_mremap:
      if ((arguments[3] & MREMAP_FIXED) != 0) visit(Span::at(arguments[4], arguments[2]));
      break;
    case SYS_brk:
      // This is the part that the heap gives back, if it shrinks.
      if (arguments[0] != 0) visit({arguments[0], static_cast<Address>(call(SYS_brk, 0))});
      break;
    case SYS_pselect6:
      // The last argument points to a pointer to the signal mask, and to the mask's size.
      visit(Span::at(arguments[5], 2 * sizeof(Address)));
      visit(Span::at(peek<Address>(arguments[5]).value_or(0), sizeof(sigset_t)));
      break;
    case SYS_sigaltstack: {
      const stack_t stack = peek<stack_t>(arguments[0]).value_or(stack_t{});
      visit(Span::at(address_of(stack.ss_sp), stack.ss_size));
      break;
    }
    default:
      break;
  }
}

}  // namespace

CallKind kind_of(const Call& call) {
  if (call.number == Call::kNone) return CallKind::known;
  if (call.number == SYS_prctl) return kind_of_prctl(static_cast<int>(call.arguments[0]));
  if (call.number == SYS_clone) return kind_of_clone(call.arguments[0]);
  if (call.number == SYS_ioctl) return kind_of_ioctl(static_cast<unsigned>(call.arguments[1]));
  // A longer option, such as a packet filter, may hold pointers.
  if (call.number == SYS_setsockopt && static_cast<unsigned>(call.arguments[4]) > sizeof(Address))
    return CallKind::unknown;
  if (const KnownCall* known = find_known(call.number)) return known->kind;
  return std::ranges::count(kLastingCalls, call.number) > 0 ? CallKind::lasting : CallKind::unknown;
}

void for_each_buffer(const Call& call, Visit visit) {
  const KnownCall* known = find_known(call.number);
  if (known == nullptr) return;
  for (const Buffer& buffer : known->buffers) visit_buffer(buffer, call, visit);
  visit_irregular_buffers(call, visit);
}

bool has_own_signal_mask(const Call& call) {
  switch (call.number) {
    case SYS_rt_sigtimedwait:
    case SYS_rt_sigsuspend:
      return true;
    case SYS_ppoll:
      return call.arguments[3] != 0;
    case SYS_epoll_pwait:
    case kEpollPwait2:
      return call.arguments[4] != 0;
    case SYS_pselect6:
      return peek<Address>(call.arguments[5]).value_or(0) != 0;
    default:
      return false;
  }
}

const char* name_of_call(long number) {
  switch (number) {
// The build lists the calls of the kernel's headers, each as a `case` that returns its name.
#include "system_call_names.inc"
    default:
      return nullptr;
  }
}

}  // namespace numagauge::preload
