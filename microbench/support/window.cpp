#include "microbench/support/window.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "base/clock.hpp"
#include "base/stop.hpp"
#include "harness/run/lost_time.hpp"

namespace numagauge::microbench {
namespace {

constexpr double kNever = 1e30;
// With this many whole steps inside the window, at most half of a thread's count is an estimate.
constexpr int kLeastWholeSteps = 2;
// The interference paper regulates its aggressors in periods of this length.
constexpr double kBudgetPeriod = 1e-3;

struct Step {
  double began = 0;
  double ended = 0;
  double bytes = 0;
};

// Says when a paced load may take its next step.
class Pacer {
 public:
  explicit Pacer(const Pace& pace) : pace_(pace) {}

  double next_start(const Step& step) {
    const double by_duty = step.began + (step.ended - step.began) / pace_.duty;
    if (pace_.budget <= 0) return by_duty;
    // What a period leaves unused is lost, and what a step overdraws is owed to the next.
    const double quota = pace_.budget * kBudgetPeriod;
    const double period = std::floor(step.ended / kBudgetPeriod);
    const double paid_off = (period - period_) * quota;
    used_ = std::max(0.0, used_ - paid_off) + step.bytes;
    period_ = period;
    const double by_budget = (period + std::floor(used_ / quota)) * kBudgetPeriod;
    return std::max(by_duty, by_budget);
  }

 private:
  Pace pace_;
  double period_ = 0;
  double used_ = 0;
};

// An edge of the window, which one thread sets and all read. The setter announces it before it
// reads the clock. So a thread that has read the clock and then finds no edge knows that the edge
// is later.
class Edge {
 public:
  void set_now(const Stopwatch& clock) {
    const bool was_announced = announced_.exchange(true);
    if (!was_announced) time_ = clock.seconds();
  }

  double time() const {
    if (!announced_) return kNever;
    wait_until([this] { return time_ != kNever; });
    return time_;
  }

 private:
  std::atomic<bool> announced_{false};
  std::atomic<double> time_{kNever};
};

// It lies on the first thread's stack, and must not share a line with what that thread writes.
class alignas(kLineGap) Window {
 public:
  // With a `length` it opens and closes by itself. Otherwise the first thread does both.
  Window(const Team& team, const std::vector<Load>& loads, double length)
      : team_(team), loads_(loads), length_(length), bytes_(loads.size()) {
    const auto first = loads.begin() + (is_self_timed() ? 0 : 1);
    const auto streams =
        std::count_if(first, loads.end(), [](const Load& load) { return bool(load.step); });
    not_arrived_ = streams;
    short_of_steps_ = streams;
    unfinished_ = streams;
  }

  bool all_arrived() const { return not_arrived_ == 0 || team_.failed(); }
  void open() { start_.set_now(clock_); }
  void close() { end_.set_now(clock_); }

  void stream(int thread) {
    const Load& load = loads_[thread];
    if (!load.step) return;
    const bool takes_turns = shares_its_cpu(thread);
    // The first step meets cold code and a cold TLB, so it is not counted.
    load.step();
    const double cpu_before = thread_cpu_seconds();
    Pacer pacer(load.pace);
    Tally tally;
    double now = clock_.seconds();
    double next_start = now;
    arrive();
    while (unfinished_ > 0 && !team_.failed()) {
      check_stop();
      if (now >= next_start) {
        Step step{.began = now};
        step.bytes = static_cast<double>(load.step());
        step.ended = clock_.seconds();
        count(step, tally);
        next_start = pacer.next_start(step);
        now = step.ended;
      } else {
        relax();
        now = clock_.seconds();
      }
      if (is_due(now) && short_of_steps_ == 0) close();
      if (!tally.finished && now >= end_.time()) finish(tally);
      if (takes_turns && waits_for_others(now, tally)) sched_yield();
    }
    bytes_[thread] = tally.bytes;
    const bool had_cpu = thread_cpu_seconds() - cpu_before >= seconds() / 2;
    if (tally.bytes <= 0 || !(had_cpu || load.shares_cpu)) all_active_ = false;
  }

  Flow flow() const {
    Flow flow{bytes_, all_active_};
    for (double& rate : flow.bytes_per_second) rate /= seconds();
    return flow;
  }

 private:
  // One thread's own record.
  struct Tally {
    double bytes = 0;
    int whole_steps = 0;
    bool finished = false;
  };

  bool is_self_timed() const { return length_ != kNever; }
  bool is_due(double now) const { return now >= start_.time() + length_; }
  double seconds() const { return end_.time() - start_.time(); }

  bool shares_its_cpu(int thread) const {
    const Seating& seats = team_.seats();
    const auto on_same_cpu = [&](const Seat& seat) { return seat.cpu == seats[thread].cpu; };
    return std::count_if(seats.begin(), seats.end(), on_same_cpu) > 1;
  }

  bool waits_for_others(double now, const Tally& tally) const {
    const bool has_done_its_part = is_due(now) && tally.whole_steps >= kLeastWholeSteps;
    return not_arrived_ > 0 || has_done_its_part || tally.finished;
  }

  void arrive() {
    const bool last_to_arrive = not_arrived_.fetch_sub(1) == 1;
    if (last_to_arrive && is_self_timed()) open();
  }

  void finish(Tally& tally) {
    tally.finished = true;
    --unfinished_;
  }

  void count(const Step& step, Tally& tally) {
    const double inside = std::min(step.ended, end_.time()) - std::max(step.began, start_.time());
    if (inside > 0) tally.bytes += step.bytes * inside / (step.ended - step.began);
    if (step.began < start_.time()) return;
    ++tally.whole_steps;
    if (tally.whole_steps == kLeastWholeSteps) --short_of_steps_;
  }

  const Team& team_;
  const std::vector<Load>& loads_;
  double length_;
  std::vector<double> bytes_;
  Stopwatch clock_;
  // Every step reads these, but each thread writes them only three times.
  Edge start_;
  Edge end_;
  std::atomic<std::ptrdiff_t> not_arrived_;
  std::atomic<std::ptrdiff_t> short_of_steps_;
  std::atomic<std::ptrdiff_t> unfinished_;
  std::atomic<bool> all_active_{true};
};

}  // namespace

double Flow::gigabytes_per_second(std::size_t first, std::size_t end) const {
  const auto rates =
      std::span(bytes_per_second).first(std::min(end, bytes_per_second.size())).subspan(first);
  return std::accumulate(rates.begin(), rates.end(), 0.0) / 1e9;
}

Flow stream_for(Team& team, const std::vector<Load>& loads, double seconds) {
  Window window(team, loads, seconds);
  team.run([&](int thread) { window.stream(thread); });
  return window.flow();
}

Flow stream_during(Team& team, const std::vector<Load>& loads, const Foreground& foreground) {
  Window window(team, loads, kNever);
  team.run([&](int thread) {
    if (thread > 0) {
      window.stream(thread);
      return;
    }
    wait_until([&] { return window.all_arrived(); });
    if (foreground.settle) foreground.settle();
    window.open();
    foreground.measure();
    window.close();
  });
  return window.flow();
}

Flow disturb(Team& team, const std::vector<Load>& loads, const Foreground& foreground) {
  constexpr int kAttempts = 5;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Flow flow = stream_during(team, loads, foreground);
    if (flow.all_active) return flow;
  }
  throw Invalid(
      "an aggressor was idle for much of the window; stop other work on its CPU (see 'numagauge "
      "doctor')");
}

}  // namespace numagauge::microbench
