// Caps what the serial phase takes from the first node. Linux tells nobody of a page fault, so a
// helper watches the resident size every millisecond, and from the limit on sends new pages to the
// other nodes.
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "launch/preload/preload.hpp"

namespace numagauge::preload {
namespace {

pthread_t watcher;
long watched_process = 0;
std::atomic<bool> serial{true};

Address anonymous_bytes() {
  std::array<char, 128> text{};
  const long file = call(SYS_openat, AT_FDCWD, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
  call(SYS_read, file, text.data(), text.size() - 1);
  call(SYS_close, file);
  char* rest = text.data();
  std::array<Address, 3> pages{};  // mapped, resident, and resident from files
  for (Address& count : pages) count = std::strtoul(rest, &rest, 10);
  return (pages[1] - pages[2]) * getpagesize();
}

void* watch(void* /*unused*/) {
  bool diverted = false;
  for (; serial; pause_for(1e-3)) {
    if (!diverted && anonymous_bytes() < settings().serial_limit) continue;
    diverted = true;
    for_each_anonymous([](Span span) {
      call(SYS_mbind, span.begin, span.end - span.begin, MPOL_INTERLEAVE,
           settings().other_nodes.data(), 1025, 0);
    });
  }
  if (diverted)
    for_each_anonymous([](Span span) {
      call(SYS_mbind, span.begin, span.end - span.begin, MPOL_DEFAULT, nullptr, 0, 0);
    });
  return nullptr;
}

}  // namespace

void begin_serial_phase() {
  if (start_helper(&watcher, watch)) watched_process = call(SYS_getpid);
  pin_main_thread();
}

void end_serial_phase() {
  serial = false;
  if (watched_process == call(SYS_getpid)) pthread_join(watcher, nullptr);
}

}  // namespace numagauge::preload
