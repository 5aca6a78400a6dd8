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
  const auto inherited_handler = std::signal(SIGHUP, SIG_IGN);
  if (inherited_handler != SIG_IGN) listen_for(SIGHUP);
  // A closed pipe or a file size limit must show as a failed write, so that the files are finished.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void stop_after(double seconds) {
  // A time of zero would switch the timer off, and a huge one would overflow it.
  constexpr double kShortest = 1e-3;
  constexpr double kLongest = 1e9;
  constexpr long kMicrosPerSecond = 1'000'000;
  listen_for(SIGALRM);
  const auto micros =
      static_cast<long>(std::clamp(seconds, kShortest, kLongest) * kMicrosPerSecond);
  itimerval timer{};
  timer.it_value.tv_sec = micros / kMicrosPerSecond;
  timer.it_value.tv_usec = micros % kMicrosPerSecond;
  setitimer(ITIMER_REAL, &timer, nullptr);
}

int stop_signal() { return received.load(std::memory_order_relaxed); }

void check_stop() {
  if (stop_signal() != 0) throw Stopped{};
}

}  // namespace numagauge
