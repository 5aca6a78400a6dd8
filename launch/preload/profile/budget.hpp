// Keeps sampling within its share of the run's time.
//
// Each cost is a debt, which the program pays off by running undisturbed. The costs of all threads
// add up, as if each held up all others: a change of protection does interrupt them all.
#pragma once

#include "launch/preload/support/kernel.hpp"

namespace numagauge::preload {

// At start-up, while the environment is still the one that `profile` has set.
void read_overhead();
// Once the caller's system calls are intercepted.
void open_budget();
bool is_budget_open();
void spend(Time cost);
// How long the program must still run until all is paid; it is negative while there is credit.
Time debt(Time moment);
// Whether the debt is paid in CPU time too, of which a program that sleeps or shares its CPUs has
// less. It takes longer to find out than the debt does.
bool is_paid_in_cpu_time();
// A program that has slept for an hour must not pay for that hour's samples at once.
void drop_old_credit(Time moment);

// What it costs to intercept a system call, and to serve a fault whose handler took so long.
Time cost_of_call();
void spend_on_fault(Time in_handler);
// How many faults the next round may cause. Rounds grow with the run, so that a short program gets
// several, and a long one pays for few surveys.
std::size_t faults_for_round(Time moment);

}  // namespace numagauge::preload
