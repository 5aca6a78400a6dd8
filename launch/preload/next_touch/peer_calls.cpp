#include "launch/preload/next_touch/peer_calls.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdio>
#include <span>

#include "launch/preload/support/interpose.hpp"
#include "launch/preload/support/kernel.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

using Vectors = std::span<const iovec>;

Bytes total_size(Vectors vectors) {
  Bytes size = 0;
  for (const iovec& vector : vectors) size += vector.iov_len;
  return size;
}

// From the byte at `offset` in the vectors to the end of the vector that holds it.
Span piece_at(Vectors vectors, Bytes offset) {
  for (const iovec& vector : vectors) {
    if (offset < vector.iov_len)
      return Span::at(address_of(vector.iov_base) + offset, vector.iov_len - offset);
    offset -= vector.iov_len;
  }
  return {};
}

// `transfer` is SYS_pread64 or SYS_pwrite64. libc's functions for them would be cancellation
// points.
ssize_t finish_copy(long transfer, pid_t peer, Vectors local, Vectors remote, ssize_t result) {
  const bool met_a_fault = result >= 0 || errno == EFAULT;
  if (!settings().next_touch || !met_a_fault) return result;
  // Vectors that the kernel could not read are the program's error.
  if (result < 0 && (local.data() == nullptr || remote.data() == nullptr)) return result;
  const Bytes wanted = std::min(total_size(local), total_size(remote));
  Bytes copied = std::max<ssize_t>(result, 0);
  // A process that reads itself does so to find out whether an address is accessible.
  if (copied == wanted || peer == getpid() || peer == call(SYS_gettid)) return result;

  const KeepErrno keep_errno;
  const auto system_call = NUMAGAUGE_NEXT(syscall);
  std::array<char, 32> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/mem", peer);
  const long file = system_call(SYS_openat, AT_FDCWD, path.data(), O_RDWR | O_CLOEXEC);
  if (file < 0) return result;
  while (copied < wanted) {
    const Span ours = piece_at(local, copied);
    const Span theirs = piece_at(remote, copied);
    const Bytes size = std::min(ours.size(), theirs.size());
    const long count = system_call(transfer, file, ours.begin, size, theirs.begin);
    if (count <= 0) break;
    copied += count;
  }
  system_call(SYS_close, file);
  return copied > 0 ? static_cast<ssize_t>(copied) : result;
}

}  // namespace

bool can_reach_armed_peers() {
  if (!settings().has_local_peers) return true;
  const long page = call(SYS_mmap, 0, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const long file = call(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDONLY | O_CLOEXEC);
  char byte = 0;
  const long count = call(SYS_pread64, file, &byte, 1, page);
  call(SYS_close, file);
  call(SYS_munmap, page, 1);
  return count == 1;
}

}  // namespace numagauge::preload

using namespace numagauge::preload;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
NUMAGAUGE_EXPORT ssize_t process_vm_readv(pid_t peer, const iovec* local, unsigned long local_count,
                                          const iovec* remote, unsigned long remote_count,
                                          unsigned long flags) noexcept {
  const ssize_t result =
      NUMAGAUGE_NEXT(process_vm_readv)(peer, local, local_count, remote, remote_count, flags);
  return finish_copy(SYS_pread64, peer, {local, local_count}, {remote, remote_count}, result);
}

NUMAGAUGE_EXPORT ssize_t process_vm_writev(pid_t peer, const iovec* local,
                                           unsigned long local_count, const iovec* remote,
                                           unsigned long remote_count,
                                           unsigned long flags) noexcept {
  const ssize_t result =
      NUMAGAUGE_NEXT(process_vm_writev)(peer, local, local_count, remote, remote_count, flags);
  return finish_copy(SYS_pwrite64, peer, {local, local_count}, {remote, remote_count}, result);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
