// Ending a run early, on a signal or at its time limit, without losing what it has measured.
#pragma once

namespace numagauge {

// This is no std::exception, so that no handler of failures mistakes it for one.
struct Stopped {};

// From now on SIGINT, SIGTERM, SIGHUP and SIGUSR1 ask for a stop instead of ending the process.
void stop_on_signals();
// Asks for a stop after so many seconds. It takes over SIGALRM and the process's real-time timer.
void stop_after(double seconds);
// The signal that asked for a stop (SIGALRM for the time limit), or 0.
int stop_signal();
// Throws Stopped once a stop has been asked for. Long loops call it, from any thread.
void check_stop();

}  // namespace numagauge
