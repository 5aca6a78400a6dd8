// Ending a run early, on a signal or at its time limit, without losing what it has measured.
#pragma once

namespace numagauge {

// Not a std::exception, so that no handler of failures mistakes it for one.
struct Stopped {};

// From now on SIGINT, SIGTERM, SIGHUP and SIGUSR1 ask for a stop instead of ending the process.
void stop_on_signals();
void stop_after(double seconds);
// The signal that asked for a stop (SIGALRM for the time limit), or 0.
int stop_signal();
// Long loops call this; it throws Stopped.
void check_stop();

}  // namespace numagauge
