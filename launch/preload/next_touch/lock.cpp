// libc's locks will not do, since their system calls would be intercepted. Waiters sleep in the
// kernel: thousands that polled would keep the holder from its CPU.
#include "launch/preload/next_touch/lock.hpp"

#include <linux/futex.h>

#include <atomic>
#include <climits>

#include "launch/preload/support/kernel.hpp"

namespace numagauge::preload {
namespace {

enum class Exclusive : int { free, held, awaited };

// Both are futexes.
constinit std::atomic<int> shared_holders{0};
constinit std::atomic<Exclusive> exclusive{Exclusive::free};

// It may return early, so the caller must look again.
void sleep_while_exclusive() {
  Exclusive expected = Exclusive::held;
  exclusive.compare_exchange_strong(expected, Exclusive::awaited);
  call(SYS_futex, &exclusive, FUTEX_WAIT_PRIVATE, Exclusive::awaited);
}

bool try_exclusive() {
  Exclusive expected = Exclusive::free;
  return exclusive.compare_exchange_strong(expected, Exclusive::held);
}

void leave_shared() {
  const int others = --shared_holders;
  if (others == 0 && exclusive != Exclusive::free)
    call(SYS_futex, &shared_holders, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace

SharedLock::SharedLock() {
  ++shared_holders;
  while (exclusive != Exclusive::free) {
    leave_shared();
    sleep_while_exclusive();
    ++shared_holders;
  }
}

SharedLock::~SharedLock() { leave_shared(); }

ExclusiveLock::ExclusiveLock() {
  while (!try_exclusive()) sleep_while_exclusive();
  for (int holders = shared_holders; holders != 0; holders = shared_holders)
    call(SYS_futex, &shared_holders, FUTEX_WAIT_PRIVATE, holders);
}

ExclusiveLock::~ExclusiveLock() {
  const Exclusive before = exclusive.exchange(Exclusive::free);
  if (before == Exclusive::awaited) call(SYS_futex, &exclusive, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace numagauge::preload
