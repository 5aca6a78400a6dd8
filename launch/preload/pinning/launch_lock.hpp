// The processes that a script starts side by side all get the same list of CPUs. If each pinned its
// threads, they would pile up on the first few, so only one process of a launch may pin at a time.
#pragma once

namespace numagauge::preload {

// False if another process of this launch has the lock. It is held until the process ends or
// replaces itself, and no child inherits it.
bool take_launch_lock();

}  // namespace numagauge::preload
