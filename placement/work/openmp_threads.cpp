#include "placement/work/openmp_threads.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

// A number without a unit is in KiB. The runtimes pass over a value that they cannot read.
std::optional<Bytes> openmp_stack_size() {
  for (const char* name : {"OMP_STACKSIZE", "GOMP_STACKSIZE"}) {
    const std::string text = environment(name).value_or("");
    try {
      return parse_size(to_integer(text) ? text + "K" : text);
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

struct WaitingThread {
  std::mutex* gate = nullptr;
  pthread_t handle{};
  long id = 0;  // the kernel's
};

void* wait_at_gate(void* argument) {
  auto* thread = static_cast<WaitingThread*>(argument);
  thread->id = syscall(SYS_gettid);
  const std::scoped_lock passing(*thread->gate);
  return nullptr;
}

// A thread still counts against the limits for a moment after it has been joined. The wait is
// bounded, since a debugger may hold on to it.
void wait_until_gone(const WaitingThread& thread) {
  constexpr int kMostLooks = 1000;
  pthread_join(thread.handle, nullptr);
  for (int look = 0; look < kMostLooks; ++look) {
    if (syscall(SYS_tgkill, getpid(), thread.id, 0) != 0) return;
    std::this_thread::yield();
  }
}

}  // namespace

std::optional<std::string> openmp_team_refusal(int size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (const auto stack = openmp_stack_size()) pthread_attr_setstacksize(&attributes, *stack);
  std::mutex gate;
  std::vector<WaitingThread> threads(size - 1, {.gate = &gate});
  std::size_t started = 0;
  int error = 0;

  gate.lock();
  for (WaitingThread& thread : threads) {
    error = pthread_create(&thread.handle, &attributes, wait_at_gate, &thread);
    if (error != 0) break;
    ++started;
  }
  gate.unlock();
  pthread_attr_destroy(&attributes);
  for (std::size_t index = 0; index < started; ++index) wait_until_gone(threads[index]);

  if (error == 0) return std::nullopt;
  return fmt::format(
      "cannot start {} OpenMP threads: {}; raise ulimit -u, ulimit -v or the cgroup's pids.max, or "
      "lower OMP_STACKSIZE",
      size, std::generic_category().message(error));
}

}  // namespace numagauge
