#include "base/stop.hpp"

#include <sys/time.h>

#include <algorithm>
#include <atomic>
#include <csignal>

namespace numagauge {
namespace {

std::atomic<int> received{0};

void listen_for(int signal) {
  struct sigaction action{};
  action.sa_handler = [](int number) { received.store(number, std::memory_order_relaxed); };
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void stop_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) listen_for(signal);
  // Under nohup a hang-up is to be ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) listen_for(SIGHUP);
  // A closed pipe or a file size limit must show as a failed write, so that the files are finished.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void stop_after(double seconds) {
  listen_for(SIGALRM);
  const auto microseconds = static_cast<long>(std::clamp(seconds, 1e-3, 1e9) * 1e6);
  itimerval timer{};
  timer.it_value = {microseconds / 1'000'000, microseconds % 1'000'000};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

int stop_signal() { return received.load(std::memory_order_relaxed); }

void check_stop() {
  if (stop_signal() != 0) throw Stopped{};
}

}  // namespace numagauge
