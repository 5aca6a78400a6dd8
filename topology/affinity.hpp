// CPU masks of any width.
#pragma once

#include <vector>

namespace numagauge {

// The CPUs that the process was started with.
const std::vector<int>& granted_cpus();
// Takes that mask now. libgomp narrows it before main when OMP_PROC_BIND or OMP_PLACES is set, so
// programs call this earlier still, by linking early_mask.cpp.
void remember_granted_cpus();

std::vector<int> thread_cpus();
// Confines the calling thread; false if the kernel refuses.
bool bind_thread(const std::vector<int>& cpus);

}  // namespace numagauge
