// The creation of a thread: the first one ends the serial phase, and each is pinned and adopted.
#include <pthread.h>
#include <sched.h>

#include <cerrno>
#include <cstdlib>

#include "launch/preload/preload.hpp"

namespace numagauge::preload {
namespace {

// In our own memory, since the new thread reads it before it can take a fault.
struct Launch {
  std::atomic<bool> in_use;
  void* (*routine)(void*);
  void* argument;
  int seat;
};
std::array<Launch, 256> launches;
pthread_key_t seat_key;

Launch& free_launch() {
  for (std::size_t index = 0;; ++index) {
    if (!launches[index % launches.size()].in_use.exchange(true))
      return launches[index % launches.size()];
    if (index >= launches.size()) call(SYS_sched_yield);
  }
}

void* start_thread(void* pointer) {
  auto& launch = *static_cast<Launch*>(pointer);
  const auto routine = launch.routine;
  void* const argument = launch.argument;
  const int seat = launch.seat;
  launch.in_use = false;
  pin_caller(seat);
  if (settings().next_touch) adopt_thread();
  --threads_starting;
  pthread_setspecific(seat_key, reinterpret_cast<void*>(static_cast<Address>(seat) + 1));
  return routine(argument);
}

// Without a choice of its own, the attribute reads as every CPU.
bool names_cpus(const pthread_attr_t* attributes) {
  std::array<cpu_set_t, Settings::kMostSeats / CPU_SETSIZE> mask;
  return attributes != nullptr &&
         pthread_attr_getaffinity_np(attributes, sizeof(mask), mask.data()) == 0 &&
         !CPU_ISSET(CPU_SETSIZE - 1, &mask.back());
}

void become_parallel() {
  static std::atomic<bool> done{false};
  if (done.exchange(true)) return;
  pthread_key_create(&seat_key, [](void* seat) {
    give_seat_back(static_cast<int>(reinterpret_cast<Address>(seat)) - 1);
  });
  end_serial_phase();
  pin_main_thread();
  if (settings().next_touch) start_next_touch();
}

__attribute__((constructor)) void start_library() {
  if (settings().serial_limit > 0 && phase == Phase::idle) begin_serial_phase();
}

}  // namespace

bool start_helper(pthread_t* thread, void* (*routine)(void*)) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int error = NUMAGAUGE_NEXT(pthread_create)(thread, nullptr, routine, nullptr);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error == 0;
}

}  // namespace numagauge::preload

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
NUMAGAUGE_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                    void* (*routine)(void*), void* argument) noexcept {
  using namespace numagauge::preload;
  const auto create = NUMAGAUGE_NEXT(pthread_create);
  const int saved_errno = errno;
  become_parallel();
  errno = saved_errno;
  Launch& launch = free_launch();
  launch.routine = routine;
  launch.argument = argument;
  // The program's own pinning wins.
  launch.seat = names_cpus(attributes) || chose_own_cpus() ? -1 : take_seat();
  ++threads_starting;
  note_creation(true);
  const int error = create(thread, attributes, start_thread, &launch);
  note_creation(false);
  if (error != 0) {
    --threads_starting;
    give_seat_back(launch.seat);
    launch.in_use = false;
  }
  return error;
}
