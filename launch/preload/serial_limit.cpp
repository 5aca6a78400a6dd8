// Linux tells nobody of a page fault, so a helper watches the resident size every millisecond, and
// from the limit on sends new pages to the other nodes.
#include "launch/preload/serial_limit.hpp"

#include <linux/mempolicy.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "launch/preload/support/interpose.hpp"
#include "launch/preload/support/proc.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

constinit pthread_t helper{};
constinit long helpers_process = 0;  // the child of a fork has no helper
constinit long helpers_id = 0;
constinit std::atomic<bool> is_serial{true};

void set_policy_of_large_data(int mode, const unsigned long* nodes) {
  LineReader maps("/proc/self/maps");
  for (std::string_view line = maps.next_line(); !line.empty(); line = maps.next_line()) {
    const MemoryMapping mapping(line);
    if (!mapping.is_large_data()) continue;
    // mbind wants one more than the number of bits.
    call(SYS_mbind, mapping.span.begin, mapping.span.size(), mode, nodes, kMostNodes + 1, 0);
  }
}

void* watch_resident_size(void* /*unused*/) {
  helpers_id = call(SYS_gettid);
  bool is_over_limit = false;
  while (is_serial) {
    if (!is_over_limit) is_over_limit = resident_bytes(getpagesize()) >= settings().serial_limit;
    if (is_over_limit) set_policy_of_large_data(MPOL_INTERLEAVE, settings().other_nodes.data());
    pause_for(1ms);
  }
  if (is_over_limit) set_policy_of_large_data(MPOL_DEFAULT, nullptr);
  return nullptr;
}

}  // namespace

void begin_serial_limit() {
  // The helper must take none of the program's signals.
  sigset_t all;
  sigfillset(&all);
  sigset_t before;
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int error = NUMAGAUGE_NEXT(pthread_create)(&helper, nullptr, watch_resident_size, nullptr);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error == 0) helpers_process = call(SYS_getpid);
}

void end_serial_limit() {
  is_serial = false;
  if (helpers_process != call(SYS_getpid)) return;
  pthread_join(helper, nullptr);
  // The kernel counts a joined thread for a moment longer, and an unknown thread prevents arming.
  constexpr int kMostLooks = 100;
  for (int look = 0; look < kMostLooks; ++look) {
    if (call(SYS_tgkill, helpers_process, helpers_id, 0) != 0) break;
    pause_for(1ms);
  }
}

}  // namespace numagauge::preload
