// The lock is an advisory one on a byte of /dev/zero, whose offset is the id of the launch's first
// process: that file is on every host, is never shared between hosts, and needs no cleaning up. A
// mapping keeps the file open in place of a descriptor, which the program would see.
#include "launch/preload/pinning/launch_lock.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>

#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {

bool take_launch_lock() {
  const long file = call(SYS_openat, AT_FDCWD, "/dev/zero", O_RDWR | O_CLOEXEC);
  if (file < 0) return true;
  static constinit struct flock byte{};
  byte.l_type = F_WRLCK;
  byte.l_start = settings().first_process;
  byte.l_len = 1;
  const long result = call(SYS_fcntl, file, F_OFD_SETLK, &byte);
  if (result == 0) {
    const long mapping = call(SYS_mmap, 0, 1, PROT_NONE, MAP_PRIVATE, file, 0);
    call(SYS_madvise, mapping, 1, MADV_DONTFORK);
  }
  call(SYS_close, file);
  return result != -EAGAIN;
}

}  // namespace numagauge::preload
