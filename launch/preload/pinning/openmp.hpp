// Tells the OpenMP runtime's pinning, which `exec` has asked for, from the program's own.
#pragma once

namespace numagauge::preload {

// Whether `code` belongs to an OpenMP runtime that binds its threads to the places `exec` gave it.
// It takes the loader's lock.
bool is_openmp_runtime(const void* code);

}  // namespace numagauge::preload
