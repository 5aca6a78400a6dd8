#include "microbench/support/window.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>
#include <span>

#include "base/stop.hpp"

namespace numagauge::microbench {
namespace {

constexpr double kNever = 1e30;
constexpr double kBudgetPeriod = 1e-3;

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

class Window {
 public:
  Window(Team& team, const std::vector<Load>& loads, std::size_t first)
      : team_(team),
        loads_(loads),
        bytes_(loads.size()),
        missing_(std::count_if(loads.begin() + static_cast<std::ptrdiff_t>(first), loads.end(),
                               [](const Load& load) { return bool(load.step); })) {}

  bool all_arrived() const { return missing_ == 0 || team_.failed(); }
  double open(double length = kNever) {
    const double now = clock_.seconds();
    start_ = now;
    end_ = now + length;
    return now;
  }
  void close() { end_ = clock_.seconds(); }

  // With a `length`, the last thread to arrive opens the window.
  void stream(int thread, double length) {
    const Load& load = loads_[thread];
    if (!load.step) return;
    load.step();
    const double cpu_before = thread_seconds();
    const double arrived = --missing_ == 0 && length > 0 ? open(length) : clock_.seconds();
    double bytes = 0;
    Budget budget;
    for (double before = arrived; before < end_ && !team_.failed();) {
      check_stop();
      // Threads that share a CPU must let the others arrive.
      if (missing_ > 0) sched_yield();
      const auto moved = static_cast<double>(load.step());
      const double now = clock_.seconds();
      bytes += moved * std::clamp((std::min<double>(now, end_) - std::max<double>(before, start_)) /
                                      std::max(now - before, 1e-9),
                                  0.0, 1.0);
      before = wait_until_time(std::max(before + (now - before) / load.pace.duty,
                                        budget.spend(moved, now, load.pace.budget)),
                               now);
    }
    bytes_[thread] = bytes;
    if (bytes <= 0 || (!load.shares_cpu && thread_seconds() - cpu_before < (end_ - start_) / 2))
      all_active_ = false;
  }

  Flow flow() const {
    Flow flow{bytes_, all_active_};
    for (double& rate : flow.bytes_per_second) rate /= end_ - start_;
    return flow;
  }

 private:
  // What a period leaves unused is lost, and what a step overdraws is owed to the next.
  struct Budget {
    double period = -1;
    double used = 0;

    // Returns when the next step may start.
    double spend(double bytes, double now, double rate) {
      if (rate <= 0) return 0;
      const double quota = rate * kBudgetPeriod;
      const double current = std::floor(now / kBudgetPeriod);
      used = std::max(0.0, used - (current - std::exchange(period, current)) * quota) + bytes;
      return (period + std::floor(used / quota)) * kBudgetPeriod;
    }
  };

  double wait_until_time(double time, double now) const {
    for (; now < time && now < end_ && !team_.failed(); now = clock_.seconds()) relax();
    return now;
  }

  Team& team_;
  const std::vector<Load>& loads_;
  std::vector<double> bytes_;
  Stopwatch clock_;
  alignas(kLineGap) std::atomic<std::ptrdiff_t> missing_;
  std::atomic<double> start_{kNever};
  std::atomic<double> end_{kNever};
  std::atomic<bool> all_active_{true};
};

}  // namespace

double Flow::gigabytes_per_second(std::size_t first, std::size_t end) const {
  const auto rates =
      std::span(bytes_per_second).first(std::min(end, bytes_per_second.size())).subspan(first);
  return std::accumulate(rates.begin(), rates.end(), 0.0) / 1e9;
}

Flow stream_for(Team& team, const std::vector<Load>& loads, double seconds) {
  Window window(team, loads, 0);
  team.run([&](int thread) { window.stream(thread, seconds); });
  return window.flow();
}

Flow stream_during(Team& team, const std::vector<Load>& loads, const std::function<void()>& settle,
                   const std::function<void()>& measure) {
  Window window(team, loads, 1);
  team.run([&](int thread) {
    if (thread > 0) {
      window.stream(thread, 0);
      return;
    }
    wait_until([&] { return window.all_arrived(); });
    settle();
    window.open();
    measure();
    window.close();
  });
  return window.flow();
}

Flow disturb(Team& team, const std::vector<Load>& loads, const std::function<void()>& settle,
             const std::function<void()>& measure) {
  for (int attempt = 0; attempt < 5; ++attempt) {
    if (Flow flow = stream_during(team, loads, settle, measure); flow.all_active) return flow;
  }
  throw Invalid(
      "an aggressor was idle for much of the window; stop other work on its CPU (see 'numagauge "
      "doctor')");
}

}  // namespace numagauge::microbench
