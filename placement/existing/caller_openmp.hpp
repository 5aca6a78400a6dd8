// The OpenMP runtime of the program that has loaded the library, if it has one.
//
// The library links no runtime. Its threads would not be the program's, and libgomp would confine
// the main thread to one place as it is loaded, so that LLVM's runtime found only that one.
#pragma once

#include <functional>
#include <vector>

namespace numagauge::caller_openmp {

bool is_present();
bool is_in_parallel_region();

// The CPUs of the runtime's places and of the calling thread. Under OMP_PROC_BIND the thread has
// been confined to the first place, and the places together give back what the process had.
std::vector<int> reachable_cpus();

// Runs the job in a parallel region like the program's own, or without a runtime on the caller
// alone. The first exception of any thread is thrown here.
using Job = std::function<void(int thread, int threads)>;
void run(const Job& job);

}  // namespace numagauge::caller_openmp
