// The ranks of an MPI job copy large messages straight from and to each other's memory, with
// process_vm_readv and process_vm_writev. Those calls fail on the other rank's armed pages, and
// that rank never hears of it. So the library finishes a failed copy through /proc/PID/mem, which
// needs the same permission but ignores the pages' protection.
#pragma once

namespace numagauge::preload {

// False if this is a rank among others, and the kernel is set not to ignore the protection.
bool can_reach_armed_peers();

}  // namespace numagauge::preload
