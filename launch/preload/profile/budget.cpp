#include "launch/preload/profile/budget.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <ctime>

#include "launch/preload/profile/ledger.hpp"
#include "launch/preload/support/proc.hpp"

namespace numagauge::preload {
namespace {

constexpr long kThousand = 1000;
// The budget starts as if the program had run for this long, and never saves up for longer than the
// second.
constexpr Time kFirstCredit = 50ms;
constexpr Time kLongestCredit = 1s;
// A round may take the budget of this part of the run so far, but never of more than the second.
constexpr int kPartOfRunPerRound = 16;
constexpr Time kLongestRound = 2s;

constinit long overhead_in_thousandths = 1;
constinit Time budget_start{};
constinit std::atomic<Time::rep> paid_until{0};
constinit std::atomic<Time::rep> paid_until_cpu_time{0};
constinit Time call_cost{};
constinit std::atomic<Time> usual_handler_time{};

Time process_cpu_time() {
  timespec reading{};
  call(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &reading);
  return std::chrono::seconds(reading.tv_sec) + Time(reading.tv_nsec);
}

Time measure_call() {
  constexpr int kTrials = 4;
  Time least = 1s;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Time start = now();
    getppid();
    least = std::min(least, now() - start);
  }
  return least;
}

// Beside its handler, a fault costs a trap and a signal, which are about two intercepted calls.
Time cost_of_fault() { return usual_handler_time.load() + 2 * call_cost; }

}  // namespace

void read_overhead() {
  const char* variable = std::getenv(ledger::kOverheadVariable);
  std::string_view text = variable == nullptr ? "" : variable;
  overhead_in_thousandths = std::max(1L, static_cast<long>(take_number(text)));
}

void open_budget() {
  call_cost = measure_call();
  usual_handler_time = 2 * call_cost;
  budget_start = now() - kFirstCredit;
  paid_until = budget_start.count();
}

bool is_budget_open() { return paid_until != 0; }

void spend(Time cost) {
  const Time::rep payment = cost.count() * kThousand / overhead_in_thousandths;
  paid_until += payment;
  paid_until_cpu_time += payment;
}

bool is_paid_in_cpu_time() {
  return Time(paid_until_cpu_time) <= process_cpu_time() + kFirstCredit;
}

Time debt(Time moment) { return Time(paid_until) - moment; }

void drop_old_credit(Time moment) {
  const Time excess = -debt(moment) - kLongestCredit;
  if (excess > Time{}) paid_until += excess.count();
}

Time cost_of_call() { return call_cost; }

// A handler may have lost its CPU meanwhile, which is no cost of ours. So each fault is charged the
// median, which is followed in small steps.
void spend_on_fault(Time in_handler) {
  constexpr int kStepsToDouble = 16;
  const Time usual = usual_handler_time;
  const Time step = usual / kStepsToDouble + 1ns;
  usual_handler_time = in_handler > usual ? usual + step : usual - step;
  spend(cost_of_fault());
}

std::size_t faults_for_round(Time moment) {
  const Time length = std::min(kLongestRound, (moment - budget_start) / kPartOfRunPerRound);
  return length * overhead_in_thousandths / kThousand / std::max(cost_of_fault(), 1ns);
}

}  // namespace numagauge::preload
