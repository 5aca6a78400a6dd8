// Starts the program's threads, whichever way it asks for them.
#pragma once

#include <pthread.h>

namespace numagauge::preload {

// Our pthread_create, under a name that no other library can take over.
int create_posix_thread(pthread_t* thread, const pthread_attr_t* attributes,
                        void* (*routine)(void*), void* argument);

}  // namespace numagauge::preload
