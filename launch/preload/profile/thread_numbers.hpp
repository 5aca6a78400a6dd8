// Numbers the program's threads as their author would.
//
// A new thread gets the least number that is free, and a number is free again once its thread has
// been joined. So a program that starts a new team for each step has the same numbers in each.
#pragma once

#include <pthread.h>

#include <cstdint>

namespace numagauge::preload {

// Its creator calls this before the thread may run.
void number_new_thread(pthread_t handle, const pthread_attr_t* attributes);
// The main thread is 0. This is safe in a signal handler.
std::uint16_t callers_number();
// False on a fiber's stack, whose outermost frame may hold anything.
bool is_on_own_stack();

}  // namespace numagauge::preload
