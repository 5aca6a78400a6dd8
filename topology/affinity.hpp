// The CPUs on which a thread may run, as lists of the operating system's ids.
#pragma once

#include <vector>

namespace numagauge {

// The CPUs that the process was started with. The list lives as long as the process.
const std::vector<int>& granted_cpus();
// Records the present mask for granted_cpus(). libgomp narrows it before main when OMP_PROC_BIND or
// OMP_PLACES is set, so programs call this earlier still, by linking early_mask.cpp.
void remember_granted_cpus();

// The CPUs on which the calling thread may run now.
std::vector<int> thread_cpus();
// Confines the calling thread. If the kernel refuses, it returns false and the mask stays as it
// was.
bool bind_thread(const std::vector<int>& cpus);

}  // namespace numagauge
